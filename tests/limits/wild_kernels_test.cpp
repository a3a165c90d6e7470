#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/mman.h>

#include "limits/bench.hpp"
#include "support/errors.hpp"

/// Whatever a kernel does must be a finding or a refusal, and leave the emulator and the host's memory whole.
namespace warpfuzz::testing {
namespace {

using ::testing::AnyOf;
using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

auto has_finding(const std::string& words) { return Contains(Field(&Finding::message, HasSubstr(words))); }

/// Each is a base and an offset from it.
constexpr std::array kWildPointers = {"0, 0",
                                      "0, -32",
                                      "0, 0x8000000000000000",
                                      "out, 4096",
                                      "out, -32",
                                      "out, 0x100000000",
                                      "out, 0x8000000000",
                                      "out, 0x100000000000000",
                                      "out, 0x8000000000000000",
                                      "tile, 4096",
                                      "tile, -32",
                                      "tile, 0x80000000",
                                      "tile, 0x100000000",
                                      "tile, -0x100000000",
                                      "stack, 8192",
                                      "stack, -4096",
                                      "stack, 0x80000",
                                      "stack, 0x7ff00000",
                                      "stack, 0x100000000",
                                      "parameter, 64",
                                      "parameter, -32",
                                      "parameter, 0x1000000",
                                      "parameter, -0x1000000",
                                      "pinned, 4096",
                                      "pinned, -32",
                                      "freed, 0",
                                      "unmapped, 0",
                                      "host, 0",
                                      "function, 16"};

/// Each goes through the generic address `a`.
constexpr std::array kAccesses = {"ld.u8 r0, [a];",
                                  "st.u8 [a], id;",
                                  "ld.global.nc.v4.b64 {d0, d1, d2, d3}, [a];",
                                  "st.v8.b32 [a], {id, id, id, id, id, id, id, id};",
                                  "st.volatile.global.u64 [a], 1;",
                                  "atom.cas.b64 d0, [a], 0, 1;",
                                  "red.add.noftz.f16x2 [a], id;",
                                  "red.global.add.v4.f32 [a], {id, id, id, id};",
                                  "cp.async.cg.shared.global [shared_tile], [a], 16;",
                                  "cp.async.ca.shared.global [shared_tile], [a], 16, 1;",
                                  "cp.async.bulk.global.shared::cta.bulk_group [a], [shared_tile], 32;",
                                  "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                                  "[shared_tile], [a], 32, [shared_tile+64];",
                                  "ldmatrix.sync.aligned.m8n8.x4.b16 {r0, r1, r2, r3}, [a];",
                                  "stmatrix.sync.aligned.m8n8.x4.b16 [a], {id, id, id, id};",
                                  "wmma.load.c.sync.aligned.row.m8n8k32.s32 {r0, r1}, [a], 0;",
                                  "wmma.store.d.sync.aligned.row.m8n8k32.s32 [a], {id, id}, 0;",
                                  "mbarrier.init.b64 [a], 1;",
                                  "mbarrier.arrive.b64 d0, [a];",
                                  "mbarrier.test_wait.parity.b64 p, [a], 0;"};

/// Each goes through the 32-bit address `r7`, which starts as that of an object of its space.
constexpr std::array<std::pair<const char*, const char*>, 9> kShortAccesses = {{
    {"shared_tile", "ld.shared.v4.b32 {r0, r1, r2, r3}, [r7];"},
    {"shared_tile", "st.shared.u8 [r7], id;"},
    {"shared_tile", "atom.shared.exch.b32 r0, [r7], id;"},
    {"shared_tile", "cp.async.cg.shared.global [r7], [out], 16;"},
    {"shared_tile", "cp.async.bulk.global.shared::cta.bulk_group [out], [r7], 16;"},
    {"shared_tile", "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r0}, [r7];"},
    {"shared_tile", "mbarrier.init.shared.b64 [r7], 1;"},
    {"local_stack", "ld.local.v2.b64 {d0, d1}, [r7];"},
    {"local_stack", "st.local.u32 [r7], id;"},
}};

/// Gives the statements that point `a` at a place where the access is right.
std::string aim_well(const std::string& access) {
  return access.starts_with("mbarrier") ? "mov.u64 a, tile; mbarrier.init.b64 [a], 1024; "
                                        : "mov.u64 a, out; ";
}

class WildKernel : public ::testing::Test, protected Bench {
 protected:
  void TearDown() override { EXPECT_TRUE(is_whole()); }

  void expect_bad_address(const std::string& statements) {
    SCOPED_TRACE(statements);
    EXPECT_THAT(run(statements), AnyOf(LaunchStatus::IllegalAddress, LaunchStatus::MisalignedAddress));
    EXPECT_THAT(findings,
                Contains(Field(&Finding::kind, AnyOf(FindingKind::OutOfBounds, FindingKind::UseAfterFree,
                                                     FindingKind::Misaligned))));
  }
};

TEST_F(WildKernel, EveryAccessPassesThroughAGoodPointer) {
  for (const std::string access : kAccesses)
    EXPECT_EQ(run(aim_well(access) + access), LaunchStatus::Completed) << access;
  for (const auto& [object, access] : kShortAccesses)
    EXPECT_EQ(run(std::string("mov.u32 r7, ") + object + "; " + access), LaunchStatus::Completed) << access;
}

TEST_F(WildKernel, EveryAccessStopsAtEveryWildPointer) {
  for (const std::string pointer : kWildPointers) {
    for (const std::string access : kAccesses)
      expect_bad_address(fmt::format("add.u64 a, {}; {}", pointer, access));
  }
}

TEST_F(WildKernel, OneWildLaneAmongGoodOnesIsStopped) {
  for (const std::string pointer : kWildPointers) {
    for (const std::string access : kAccesses)
      expect_bad_address(
          fmt::format("{}setp.eq.u32 p, id, 20; @p add.u64 a, {}; {}", aim_well(access), pointer, access));
  }
}

TEST_F(WildKernel, AdjacentLanesCannotRunOffTheEnd) {
  for (const std::string object : {"out", "pinned", "tile", "stack"}) {
    for (const std::string access : {"ld.u32 r0, [a+3972];", "st.u32 [a+3972], id;", "st.u32 [a-4], id;"})
      expect_bad_address(fmt::format("mad.wide.u32 a, id, 4, {}; {}", object, access));
  }
}

TEST_F(WildKernel, SharedAndLocalAddressesCannotWrapIntoAnything) {
  for (const std::string offset : {"-4096", "8192", "0x80000", "0x7fffffe0", "0x80000000", "0xffe00000"}) {
    for (const auto& [object, access] : kShortAccesses)
      expect_bad_address(std::string("mov.u32 r7, ") + object + "; add.u32 r7, r7, " + offset + "; " +
                         access);
  }
}

TEST_F(WildKernel, RegisteredMemoryThatIsReadOnlyTakesNoStore) {
  mprotect(pinned_page().data(), pinned_page().size(), PROT_READ);
  const std::string own_word = "mad.wide.u32 a, id, 4, pinned; ";
  EXPECT_EQ(run(own_word + "ld.u32 r0, [a];"), LaunchStatus::Completed);
  for (const std::string store : {"st.u32 [a], id;", "st.u8 [a], id;", "red.add.u32 [a], id;"}) {
    expect_bad_address(own_word + store);
    EXPECT_THAT(findings, has_finding("which is read-only"));
  }
}

TEST_F(WildKernel, RegisteredMemoryThatWasUnmappedCountsAsFreed) {
  ASSERT_EQ(run("st.u32 [pinned], 1;"), LaunchStatus::Completed);
  munmap(pinned_page().data(), pinned_page().size());
  expect_bad_address("st.u32 [pinned], 1;");
  EXPECT_THAT(findings, has_finding("has been freed"));
  expect_bad_address("ld.u32 r0, [pinned];");
}

TEST_F(WildKernel, WildSizesStridesAndIndicesAreStopped) {
  expect_bad_address("cp.async.bulk.global.shared::cta.bulk_group [pinned], [shared_tile], 0xfffffff0;");
  expect_bad_address("wmma.store.d.sync.aligned.row.m8n8k32.s32 [pinned], {id, id}, 0xfffffff0;");
  expect_bad_address("wmma.load.c.sync.aligned.col.m8n8k32.shared.s32 {r0, r1}, [shared_tile], 0x100000;");
  for (const std::string offset : {"64", "-8", "0x1000000", "0x7ffffffffffffff8"}) {
    expect_bad_address("ld.param.u64 d0, [pointers+" + offset + "];");
    expect_bad_address("mov.u64 a, pointers; add.u64 a, a, " + offset + "; ld.param.u64 d0, [a];");
  }
  expect_bad_address("st.param.b64 [x+65536], 1;");
}

TEST_F(WildKernel, BuiltInFunctionsCheckWhatTheyRead) {
  // The format in `pinned` is "%s", and the list of values is in `out`.
  const std::string print = "st.u32 [pinned], 0x7325; st.param.b64 [x], pinned; st.param.b64 [y], out; ";
  for (const std::string pointer : kWildPointers) {
    if (pointer == "0, 0") continue;
    const std::string start = fmt::format("add.u64 a, {}; {}", pointer, print);
    expect_bad_address(start + "st.param.b64 [x], a; call vprintf, (x, y);");
    expect_bad_address(start + "st.param.b64 [y], a; call vprintf, (x, y);");
    expect_bad_address(start + "st.u64 [out], a; call vprintf, (x, y);");
    expect_bad_address(start + "st.param.b64 [y], a; call __assertfail, (y, x, x, x, x);");
    expect_bad_address(start + "st.param.b64 [y], a; call __assertfail, (x, y, x, x, x);");
    expect_bad_address(start + "st.param.b64 [x], a; call free, (x);");
  }
  expect_bad_address(
      "st.u32 [pinned+4092], -1; add.u64 a, pinned, 4092; st.param.b64 [x], a; call vprintf, (x, x);");
}

TEST_F(WildKernel, AFormatNeitherWritesNorPrintsWithoutEnd) {
  const std::string print = "st.param.b64 [x], pinned; st.param.b64 [y], out; call vprintf, (x, y);";
  run("st.u32 [pinned], 0x6e25; st.u64 [out], host; " + print, {{1}, {1}});
  EXPECT_EQ(std::exchange(printed, ""), "%n");
  // "%999999d" 511 times.
  run("mov.u64 a, pinned; add.u64 d0, a, 4088; more: st.u64 [a], 0x6439393939393925; add.u64 a, a, 8;"
      "setp.lt.u64 p, a, d0; @p bra more; " +
          print,
      {{1}, {1}});
  EXPECT_EQ(printed.size(), 1 << 20);
}

TEST_F(WildKernel, TheDeviceHeapGivesNullForAbsurdSizesAndKnowsWhatWasFreed) {
  for (const std::string size : {"-1", "-16", "0x8000000000000000", "0x10000000000"}) {
    expect_bad_address("st.param.b64 [x], " + size +
                       "; call (y), malloc, (x); ld.param.b64 a, [y]; st.u8 [a], id;");
    EXPECT_THAT(findings, has_finding("a null pointer"));
  }
  const std::string freed =
      "st.param.b64 [x], 8; call (y), malloc, (x); ld.param.b64 a, [y]; st.u8 [a], id; call free, (y); ";
  for (const std::string misuse : {"call free, (y);", "st.u8 [a], id;"}) {
    expect_bad_address(freed + misuse);
    EXPECT_THAT(findings, has_finding("has been freed"));
  }
  expect_bad_address("st.param.b64 [x], out; call free, (x);");
}

TEST_F(WildKernel, CallsAndBranchesGoOnlyWhereCodeIs) {
  for (const std::string pointer : kWildPointers)
    expect_bad_address("add.u64 a, " + pointer + "; call a, (), any;");
  for (const std::string index : {"1", "-1", "0x80000000"})
    expect_bad_address("ways: .branchtargets end; brx.idx " + index + ", ways; end:");
}

TEST_F(WildKernel, AForgedCallCannotPassMoreThanItsCalleeHolds) {
  EXPECT_EQ(run(".param .b8 big[100000]; mov.u64 a, small; call (big), a, (big, big), any;", {{1}, {32}},
                ".func (.param .b8 result) small(.param .b8 given) { ret; }"),
            LaunchStatus::Completed);
}

TEST_F(WildKernel, EndlessRecursionIsAStackOverflowOrPassesTheMemoryCap) {
  const auto recursion = [](const std::string& bytes) {
    return ".func down() { .local .b8 frame[" + bytes + "]; call down; }";
  };
  for (const std::string bytes : {"1", "1000", "300000"}) {
    EXPECT_EQ(run("call down;", {{1}, {32}}, recursion(bytes)), LaunchStatus::IllegalAddress);
    EXPECT_THAT(findings, has_finding("stack overflow"));
  }
  EXPECT_THROW(
      run("call big;", {{1000}, {1024}}, ".func big() { .local .b8 frame[60000]; bar.sync 0; call big; }"),
      MemoryCapExceeded);
}

TEST_F(WildKernel, AGrowingStackIsRefusedByName) {
  EXPECT_THAT([&] { run("alloca.u64 a, 0x7fffffffffff, 8;"); },
              ThrowsMessage<Refusal>(HasSubstr("'alloca.u64'")));
}

TEST_F(WildKernel, AbsurdBarriersEndOrDeadlock) {
  EXPECT_EQ(run("bar.sync 0xffffffff;", {{2}, {1024}}), LaunchStatus::Completed);
  EXPECT_EQ(run("barrier.sync 200, 0xffffffe0;", {{2}, {1024}}), LaunchStatus::Hang);
  EXPECT_EQ(run("barrier.sync id, 1;", {{2}, {100}}), LaunchStatus::Completed);
  // The second warp has left the barrier when the first one opens it.
  EXPECT_EQ(run("bar.arrive 0, 96; bar.sync 0;", {{2}, {40}}), LaunchStatus::Completed);
}

TEST_F(WildKernel, AShuffleFromAnAbsurdLaneStaysWithinTheWarp) {
  for (const std::string mode : {"up", "down", "bfly", "idx"}) {
    for (const std::string lane_and_clamp : {"-1, -1", "0x7fffffff, 0", "32, 0xffff", "31, 0xe0ff"}) {
      EXPECT_EQ(run(fmt::format("shfl.sync.{}.b32 r0, id, {}, -1; setp.ge.u32 p, r0, 32; @p trap;", mode,
                                lane_and_clamp)),
                LaunchStatus::Completed);
    }
  }
}

TEST_F(WildKernel, TheLargestGridEndsAtItsBudget) {
  instruction_budget = 10'000;
  EXPECT_EQ(run("fence.sc.gpu; red.add.u32 [out], 1;", {{0x7fffffff, 65535, 65535}, {32}}),
            LaunchStatus::Hang);
  EXPECT_THAT(findings, has_finding("has not ended after 10000 warp instructions"));
}

TEST_F(WildKernel, AChainOfVariablesMayBeOfAnyLength) {
  constexpr int kLinks = 50'000;
  std::string chain = ".global .u64 v0 = 0;";
  for (int link = 1; link <= kLinks; ++link)
    chain += ".global .u64 v" + std::to_string(link) + " = v" + std::to_string(link - 1) + ";";
  EXPECT_EQ(run("mov.u64 a, v50000; mov.u32 r0, 0; more: ld.u64 a, [a]; add.u32 r0, r0, 1;"
                "setp.ne.u64 p, a, 0; @p bra more; setp.ne.u32 p, r0, 50001; @p trap;",
                {{1}, {1}}, chain),
            LaunchStatus::Completed);
}

}  // namespace
}  // namespace warpfuzz::testing
