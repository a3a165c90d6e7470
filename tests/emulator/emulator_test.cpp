#include "backend/emulator/emulator.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cfenv>
#include <set>

#include <fmt/core.h>
#include "backend/emulator/instructions/device_printf.hpp"
#include "emulator/fixture.hpp"
#include "support/errors.hpp"
#include "support/operations.hpp"

namespace warpfuzz::emulator {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::IsEmpty;

constexpr uint64_t kGiB = uint64_t{1} << 30;

TEST_F(Emulator, BacksOnlyTheMemoryThatIsTouched) {
  const uint64_t before = backend->touched_bytes();
  const DeviceAddress huge = backend->allocate(64 * kGiB, {});
  const DeviceAddress copy = backend->allocate(kGiB, {});
  testing::fill(*backend, huge + 5, std::byte{7}, 32 * kGiB);
  const std::array<std::byte, 2> two = {std::byte{1}, std::byte{2}};
  backend->write(huge + kGiB - 1, two);
  warpfuzz::testing::copy(*backend, copy, huge + 40 * kGiB, kGiB);
  std::array<std::byte, 4> around{};
  backend->read(around, huge + kGiB - 2);
  EXPECT_THAT(around, ElementsAre(std::byte{7}, std::byte{1}, std::byte{2}, std::byte{7}));
  EXPECT_EQ(backend->first_unset(huge + 32 * kGiB - 10'000, 20'000), 10'005U);
  EXPECT_LT(backend->touched_bytes() - before, 32'000U);
  backend->release(huge, {});
  backend->release(copy, {});
  EXPECT_EQ(backend->touched_bytes(), before);
}

TEST_F(Emulator, CopiesLeaveUnsetBytesUnset) {
  const DeviceAddress fresh = backend->allocate(100, {});
  testing::fill(*backend, fresh, std::byte{1}, 37);
  testing::fill(*backend, out, std::byte{0}, 200);
  warpfuzz::testing::copy(*backend, out + 3, fresh, 100);
  EXPECT_EQ(backend->first_unset(out, 200), 40U);
  EXPECT_EQ(backend->first_unset(out + 103, 97), std::nullopt);
}

TEST_F(Emulator, ReusesFreedAddressesOnlyInALaterCase) {
  const DeviceAddress first = backend->allocate(8, {});
  backend->release(first, {});
  EXPECT_NE(backend->allocate(8, {}), first);
  EXPECT_TRUE(backend->find(first + 1000)->freed);
  backend->begin_case({});
  EXPECT_EQ(backend->allocate(8, {}), first);
}

TEST_F(Emulator, StaysUsableAfterTheMemoryCapIsHit) {
  restart({.memory_cap = 1 << 20});
  const DeviceAddress small = out;
  const KernelId scatter = compile("mad.wide.u32 mine, id, 4096, out; st.global.u32 [mine], id;");
  out = backend->allocate(kGiB, {});
  EXPECT_THROW(run(scatter, {{64}, {64}}), MemoryCapExceeded);
  backend->release(std::exchange(out, small), {});
  run(compile("st.global.u32 [mine], id;"), {{1}, {3}});
  EXPECT_THAT(words(4), ElementsAre(0, 1, 2, 0));
}

TEST_F(Emulator, NeedsNoMoreMemoryForALargerGrid) {
  restart({.memory_cap = 1 << 20});
  run(compile("red.global.add.u32 [out], 1;"), {{200, 100}, {64}});
  EXPECT_THAT(words(1), ElementsAre(200 * 100 * 64));
  EXPECT_THAT(findings, IsEmpty());
}

TEST_F(Emulator, NumbersThreadsInThreeDimensions) {
  run(compile(R"(mov.u32 r3, %tid.y; mov.u32 r4, %tid.z; mov.u32 r5, %warpid; mov.u32 r6, %laneid;
                 mad.lo.u32 id, r5, 32, r6; mad.wide.u32 mine, id, 4, out;
                 mad.lo.u32 r3, r4, 10, r3; mad.lo.u32 r3, r3, 10, r2; st.global.u32 [mine], r3;)"),
      {{1}, {5, 3, 7}});
  const std::vector<uint32_t> positions = words(105);
  for (uint32_t i = 0; i < positions.size(); ++i)
    EXPECT_EQ(positions[i], i % 5 + i / 5 % 3 * 10 + i / 15 * 100);
}

TEST_F(Emulator, SchedulesDifferByTheirSeedAndRepeatExactly) {
  const KernelId take_tickets = compile("atom.global.add.u32 r3, [out+4092], 1; st.global.u32 [mine], r3;");
  const auto order = [&](uint64_t seed) {
    run(take_tickets, {{4}, {128}}, {.schedule_seed = seed});
    return words(512);
  };
  EXPECT_TRUE(std::ranges::is_sorted(order(0)));
  std::set<std::vector<uint32_t>> orders;
  for (uint64_t seed = 1; seed <= 20; ++seed) EXPECT_EQ(*orders.insert(order(seed)).first, order(seed));
  EXPECT_GE(orders.size(), 15U);
}

TEST_F(Emulator, TakesGuardsBranchTablesAndTangledLoops) {
  run(compile(R"(mov.u32 r3, 0; rem.u32 r4, id, 3; table: .branchtargets A, B, C; brx.idx r4, table;
              C: add.u32 r3, r3, 100; bra done;
              A: add.u32 r3, r3, 1;
              B: add.u32 r3, r3, 10; setp.lt.u32 p, r3, 25; @p bra A;
           done: setp.eq.u32 p, id, 3; @p exit; @!p st.global.u32 [mine], r3;)"),
      {{1}, {5}});
  EXPECT_THAT(words(5), ElementsAre(33, 32, 100, 0, 32));
}

TEST_F(Emulator, RefusesAGuardedUnknownInstructionOnlyIfSomeLaneTakesIt) {
  for (const std::string unknown : {"frobnicate;", "vmad.s32.s32.s32 r3, -id, id, id;"}) {
    const KernelId kernel = compile("setp.eq.u32 p, id, 5; @p " + unknown);
    EXPECT_EQ(run(kernel, {{1}, {5}}).status, LaunchStatus::Completed);
    EXPECT_THROW(run(kernel, {{1}, {6}}), Refusal);
  }
}

TEST_F(Emulator, RefusesDynamicParallelismByThatName) {
  const KernelId kernel = compile("call.uni __cuda_syscall_cnpv2GetLastError, ();");
  EXPECT_THAT([&] { run(kernel, {{1}, {1}}); },
              ::testing::ThrowsMessage<Refusal>(::testing::HasSubstr("dynamic parallelism")));
}

TEST_F(Emulator, AnExhaustedBudgetIsAnUnprovenHang) {
  const OperationResult result =
      run(compile("again: add.u64 mine, mine, 1; setp.ne.u64 p, mine, 0; @p bra again;"), {{1}, {1}},
          {.instruction_budget = 100'000});
  EXPECT_EQ(result.status, LaunchStatus::Hang);
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_TRUE(findings[0].unproven);
  EXPECT_EQ(findings[0].sites.at(0).stack.at(0).ptx_line, 5U);
}

TEST_F(Emulator, AGridOfShortBlocksGetsTenBudgetsAndThenBlamesARunningOne) {
  const KernelId kernel = compile("");
  const uint64_t cost = run(kernel, {{10'000}, {1}}).warp_instructions;
  EXPECT_EQ(run(kernel, {{10'000}, {1}}, {.instruction_budget = cost / 9}).status, LaunchStatus::Completed);
  EXPECT_THAT(findings, IsEmpty());
  EXPECT_EQ(run(kernel, {{10'000}, {1}}, {.instruction_budget = cost / 11}).status, LaunchStatus::Hang);
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_TRUE(findings[0].unproven);
  EXPECT_EQ(findings[0].sites.size(), 1U);
}

TEST_F(Emulator, ADeadlockSaysWhereEachGroupOfLanesWaits) {
  run(compile(R"(setp.lt.u32 p, id, 4;
                 @p vote.sync.ballot.b32 r3, p, -1;
                 @!p shfl.sync.idx.b32 r3, id, 0, 31, -1;)"),
      {{1}, {8}});
  ASSERT_EQ(findings.back().sites.size(), 2U);
  EXPECT_EQ(findings.back().sites[0].role,
            "warp 0, lanes 0-3: waiting in vote.sync.ballot.b32 with mask 0xffffffff");
  EXPECT_EQ(findings.back().sites[1].role,
            "warp 0, lanes 4-7: waiting in shfl.sync.idx.b32 with mask 0xffffffff");
}

TEST_F(Emulator, SuspendsAKernelUntilTheHostStoresItsFlag) {
  alignas(8) std::array<std::byte, kWords * 4> host{};
  out = reinterpret_cast<uintptr_t>(host.data());
  backend->map_host(out, host.data(), host.size(), {.kind = MemoryKind::Pinned});
  const KernelId kernel = compile("again: ld.volatile.u32 r3, [out]; setp.eq.u32 p, r3, 0; @p bra again;");
  const Ticket ticket = {1, 1};
  const OperationResult first =
      backend->submit(ticket, LaunchRequest{kernel, {{1}, {1}}, std::as_bytes(std::span(&out, 1))}, {});
  EXPECT_EQ(first.status, LaunchStatus::Suspended);
  EXPECT_TRUE(first.suspension.awaits_host);
  EXPECT_FALSE(backend->resume(ticket, Resume::IfWoken).has_value());
  host[0] = std::byte{1};
  EXPECT_EQ(backend->resume(ticket, Resume::IfWoken).value().status, LaunchStatus::Completed);
  EXPECT_THAT(findings, IsEmpty());
}

TEST_F(Emulator, EachCheckerCanBeTurnedOff) {
  const std::string faulty =
      R"(.shared .b32 s; ld.shared.u32 r3, [s]; add.u32 r3, r3, id; st.global.u32 [out], r3;
      mul.lo.u32 r4, r1, 0x40000000; mad.wide.u32 mine, r4, 1, mine; st.global.u32 [mine+4], 0; bar.warp.sync 1;)";
  const std::set<FindingKind> all = {FindingKind::UninitializedRead, FindingKind::DataRace,
                                     FindingKind::IndexOverflow, FindingKind::SyncMisuse};
  for (const FindingKind off : all) {
    BackendOptions options;
    options.checks.set(off, false);
    restart(options);
    findings.clear();
    run(compile(faulty), {{1}, {4}});
    words(1);
    std::set<FindingKind> found = {off};
    for (const Finding& finding : findings)
      EXPECT_TRUE(found.insert(finding.kind).second) << name_of(finding.kind);
    EXPECT_EQ(found, all) << name_of(off);
  }
}

TEST_F(Emulator, ReportsTheRaceBeforeTheUnsetValueThatItCaused) {
  run(compile(R"(.shared .b32 slot; setp.eq.u32 p, id, 32; @p st.shared.u32 [slot], 1;
                 ld.shared.u32 r3, [slot]; add.u32 r3, r3, 1; st.global.u32 [mine], r3;)"),
      {{1}, {33}});
  words(33);
  ASSERT_EQ(findings.size(), 2U);
  EXPECT_EQ(findings[0].kind, FindingKind::DataRace);
  EXPECT_EQ(findings[1].kind, FindingKind::UninitializedRead);
}

TEST_F(Emulator, AnUnsetResultCountsIfTheHostFetchesItOrNothing) {
  const KernelId kernel =
      compile(".shared .b32 s; ld.shared.u32 r3, [s]; add.u32 r3, r3, 1; st.global.u32 [out+4], r3;");
  for (const auto& [fetched, found] : {std::pair{0, 1U}, {1, 0U}, {2, 1U}}) {
    findings.clear();
    run(kernel, {{1}, {1}});
    words(fetched);
    backend->end_case();
    EXPECT_EQ(findings.size(), found) << fetched;
  }
}

TEST_F(Emulator, ADeadlockGivesEachGroupItsOwnMask) {
  run(compile(R"(and.b32 r3, id, 4; shl.b32 r3, 15, r3; and.b32 r4, id, 3; setp.eq.u32 p, r4, 0;
                 @p vote.sync.ballot.b32 r4, p, r3;
                 shfl.sync.idx.b32 r3, id, 0, 31, r3;)"),
      {{1}, {8}});
  EXPECT_THAT(findings.back().sites.at(0).role,
              ::testing::EndsWith("mask 0x0000000f (lane 0), mask 0x000000f0 (lane 4)"));
}

TEST_F(Emulator, SaysThatALoadMayHaveBeenHoisted) {
  const auto message_with = [&](const std::string& loop_end) {
    findings.clear();
    run(compile(".loc 1 7 1 ld.global.u32 r3, [out+4096]; again: .loc 1 9 1 st.global.u32 [mine], r3;" +
                loop_end),
        {{1}, {1}});
    return findings.at(0).message;
  };
  EXPECT_THAT(
      message_with("setp.eq.u32 p, id, 5; @p bra again;"),
      ::testing::EndsWith(
          "if line 7 has no such read, nvcc has moved it there from the loop that uses its value at line 9"));
  EXPECT_THAT(message_with(""), ::testing::EndsWith("just past the end"));
}

TEST_F(Emulator, RunsFunctionsWithParametersInRegisters) {
  const testing::PtxImage image(R"(.target sm_80
      .func (.reg .b32 sum) plus(.reg .b32 a, .reg .b32 b) { add.u32 sum, a, b; ret; }
      .entry k(.param .u64 buffer) { .reg .b64 out; .reg .b32 r<2>; ld.param.u64 out, [buffer];
        mov.b32 r0, 40; call (r1), plus, (r0, 2); st.global.u32 [out], r1; })");
  run(*backend->find_kernel(backend->load_module(image.wrapper(), 0), "k"), {{1}, {1}});
  EXPECT_THAT(words(1), ElementsAre(42U));
  EXPECT_THAT(findings, IsEmpty());
}

TEST_F(Emulator, TracesAnElementBackThroughCopiesToItsLastStore) {
  run(compile(R"(.loc 1 7 1 st.global.u32 [mine], id; setp.eq.u32 p, id, 70;
                 .loc 1 8 1 @p st.global.u32 [out+4], 9;)"),
      {{2}, {64}}, {.is_described = true});
  testing::copy(*backend, out + 2048, out, 1024);
  std::vector<uint32_t> all = words(kWords);
  const auto store_of = [&](size_t index) {
    const std::optional<LastStore> store =
        backend->last_store(std::as_bytes(std::span(all).subspan(index, 1)));
    if (!store || !store->site) return std::string(store ? "the host" : "unknown");
    return fmt::format("line {}, block {}, thread {}", store->site->stack.at(0).line,
                       store->site->thread->block.x, store->site->thread->thread.x);
  };
  EXPECT_EQ(store_of(100), "line 7, block 1, thread 36");
  EXPECT_EQ(store_of(512 + 1), "line 8, block 1, thread 6");
  EXPECT_EQ(store_of(200), "the host");
  ++all[100];
  EXPECT_EQ(store_of(100), "unknown");
}

constexpr const char* kCubKernel = "_ZN3cub4scanEPi";

TEST_F(Emulator, LeavesSharedMemoryToTheToolkitsOwnKernels) {
  std::vector<std::string> tolerances;
  restart({.on_tolerated = [&](const Finding& finding) { tolerances.push_back(finding.label); }});
  const std::string sloppy = R"(.shared .b32 dummy, unset; st.shared.u32 [dummy], id;
      ld.shared.u32 r3, [unset]; setp.eq.u32 p, r3, 0; @p bra end; add.u32 r3, r3, 1; end:)";
  const auto count = [&](const std::string& statements, const std::string& file, const std::string& kernel) {
    findings.clear();
    run(compile(statements, file, kernel), {{1}, {2}});
    return findings.size();
  };
  EXPECT_EQ(count(sloppy, TOOLKIT_HEADER, kCubKernel), 0U);
  EXPECT_EQ(count(sloppy, TOOLKIT_HEADER, "k"), 2U);
  EXPECT_EQ(count(sloppy, "/project/include/cub/agent.cuh", kCubKernel), 2U);
  EXPECT_EQ(count(".loc 2 7 1 " + sloppy, TOOLKIT_HEADER, kCubKernel), 2U);
  EXPECT_EQ(count("st.global.u32 [out], id;", TOOLKIT_HEADER, kCubKernel), 1U);
  EXPECT_EQ(count("st.global.u32 [out], id;", TOOLKIT_HEADER, "_ZN6thrust8cuda_cub8__unique5agentEPi"), 0U);
  EXPECT_THAT(tolerances, ::testing::ElementsAre("toolkit-shared-race", "toolkit-unset-branch",
                                                 "thrust-unique-in-place"));
}

TEST_F(Emulator, AToleratedRaceMasksNoLaterOneAtItsInstruction) {
  size_t tolerated = 0;
  restart({.on_tolerated = [&](const Finding& /*finding*/) { ++tolerated; }});
  run(compile(R"(.shared .b32 dummy; cvta.shared.u64 mine, dummy;
                 again: st.u32 [mine], id; setp.ne.u64 p, mine, out; mov.u64 mine, out; @p bra again;)",
              TOOLKIT_HEADER, kCubKernel),
      {{1}, {2}});
  EXPECT_EQ(tolerated, 1U);
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].kind, FindingKind::DataRace);
}

TEST_F(Emulator, ReportsStoresOfOneValueOnlyOnRequest) {
  run(compile("st.global.u32 [out], 1;"), {{2}, {1}});
  EXPECT_THAT(findings, IsEmpty());
  restart({.report_same_value_stores = true});
  run(compile("st.global.u32 [out], 1;"), {{2}, {1}});
  EXPECT_EQ(findings.size(), 1U);
}

TEST_F(Emulator, GivesTheBytesThatALaunchTouched) {
  const OperationResult result =
      run(compile("ld.global.u32 r3, [mine+400]; st.global.u8 [mine], r3; red.global.or.b32 [out+800], 1;"),
          {{1}, {2}});
  const auto range = [&](uint64_t begin, uint64_t end, AccessKind kind) {
    return FieldsAre(out + begin, out + end, kind, ::testing::_, 0, 0, 0);
  };
  EXPECT_THAT(result.footprint,
              ElementsAre(range(400, 408, AccessKind::Read), range(0, 1, AccessKind::Write),
                          range(4, 5, AccessKind::Write), range(800, 804, AccessKind::AtomicWrite)));
}

TEST_F(Emulator, CountsEdgesAndSamplesComparisons) {
  const KernelId kernel = compile("setp.ne.u32 p, id, 40; @p bra skip; st.global.u32 [out], 1; skip:");
  const auto edges_with = [&](uint32_t threads) {
    coverage = {};
    run(kernel, {{1}, {threads}});
    return Coverage::kEdgeCount - std::ranges::count(coverage.edges, 0);
  };
  EXPECT_EQ(edges_with(41), 3U);
  EXPECT_EQ(edges_with(1), 2U);
  EXPECT_THAT(coverage.comparisons, ElementsAre(FieldsAre(::testing::_, 4, 0, 40)));
}

TEST_F(Emulator, IgnoresAndKeepsTheHostsRoundingMode) {
  const KernelId kernel = compile("add.f32 r3, 0f3F800000, 0f30000000; st.global.u32 [out], r3;");
  std::fesetround(FE_UPWARD);
  run(kernel, {{1}, {1}});
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(words(1), ElementsAre(0x3f800000));
}

TEST(DevicePrintf, ExpandsConversionsAndCopiesWhatIsNone) {
  std::vector<uint64_t> values = {0xffffffff, 4,     42, uint64_t{1} << 40, std::bit_cast<uint64_t>(2.5), 1,
                                  0,          0x1ff, 'c'};
  std::ranges::reverse(values);
  const auto next = [&](uint8_t) {
    const uint64_t value = values.back();
    values.pop_back();
    return value;
  };
  EXPECT_EQ(expand_printf("%d|%-*x|%lu|%06.2f|%.2s|%s|%hhu|%c|100%%|%n|%",
                          {next, [](uint64_t) { return std::string("text"); }}),
            "-1|2a  |1099511627776|002.50|te|(null)|255|c|100%|%n|%");
}

}  // namespace
}  // namespace warpfuzz::emulator
