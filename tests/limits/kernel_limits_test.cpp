#include <gmock/gmock.h>
#include <zstd.h>

#include "backend/emulator/emulator.hpp"
#include "limits/bench.hpp"
#include "limits/resource_caps.hpp"
#include "ptx/fat_binary.hpp"
#include "support/errors.hpp"
#include "support/ptx_image.hpp"

/// The limits on PTX and on running kernels in docs/limits.md.
namespace warpfuzz::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr uint64_t kGiB = uint64_t{1} << 30;
constexpr uint64_t kLz4 = 0x2000;
constexpr uint64_t kZstd = 0x8000;

class KernelLimit : public ::testing::Test, protected ResourceCaps, protected Bench {
 protected:
  void TearDown() override { EXPECT_TRUE(is_whole()); }

  void expect_refusal(const std::string& statements, const std::string& declarations, const char* words) {
    EXPECT_THAT([&] { run(statements, {{1}, {32}}, declarations); },
                ThrowsMessage<Refusal>(HasSubstr(words)));
  }
  void expect_memory_cap(const std::string& statements, LaunchShape shape) {
    instruction_budget = 200'000'000;
    EXPECT_THAT([&] { run(statements, shape); },
                ThrowsMessage<MemoryCapExceeded>(HasSubstr("the memory cap of 64 MiB")));
  }
};

/// A zstd frame of 4 GiB, in blocks that each repeat one letter 128 Ki times.
std::string zstd_bomb() {
  std::string frame("\x28\xb5\x2f\xfd\x00\x38", 6);
  for (int block = 0; block < 32768; ++block) frame.append("\x02\x00\x10\x78", 4);
  return frame.append("\x01\x00\x00", 3);
}

std::string unpacked(const std::string& payload, uint64_t flags, uint64_t claimed) {
  const PtxImage image(std::vector<PtxImage::Entry>{{payload, 80, 1, flags, claimed}});
  return ptx::extract_ptx(image.bytes(), 80).value_or("");
}

TEST_F(KernelLimit, ADecompressionBombIsRefusedWhateverItClaims) {
  EXPECT_THAT([] { unpacked(zstd_bomb(), kZstd, 4 * kGiB); },
              ThrowsMessage<Refusal>(HasSubstr("over the limit of 1 GiB")));
  EXPECT_THAT([] { unpacked(zstd_bomb(), kZstd, 1'000'000); },
              ThrowsMessage<Refusal>(HasSubstr("does not decompress")));
}

TEST_F(KernelLimit, AClaimOfSizeAloneTakesNoMemory) {
  const std::string text(1'000'000, 'x');
  std::string packed(1000, '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  EXPECT_EQ(unpacked(packed, kZstd, kGiB), text);
  EXPECT_EQ(unpacked("0ptx", kLz4, kGiB), "ptx");
  packed.pop_back();
  EXPECT_THROW(unpacked(packed, kZstd, kGiB), Refusal);
}

TEST_F(KernelLimit, EveryKindOfNestingIsLimited) {
  constexpr size_t kDeep = 1'000'000;
  const char* const message = "nested deeper than the limit of 200";
  expect_refusal(std::string(kDeep, '{') + std::string(kDeep, '}'), "", message);
  expect_refusal("ld.u32 r0, " + std::string(kDeep, '['), "", message);
  expect_refusal("mov.u32 r0, " + std::string(kDeep, '-'), "", message);
  expect_refusal("", ".global .u32 v = " + std::string(kDeep, '{'), message);
}

TEST_F(KernelLimit, DeclarationsAreLimitedInSize) {
  expect_refusal("", ".global .b8 v[1 << 40];", "over the limit of 128 GiB");
  expect_refusal(".local .b8 v[1 << 30];", "", "more than 524288 bytes of local memory");
  expect_refusal(".shared .b8 v[1 << 30]; mov.u32 r0, v;", "", "or 1048576 bytes of them");
  std::string many;
  for (int i = 0; i < 1022; ++i)
    many += "{ .shared .b8 v" + std::to_string(i) + "; mov.u32 r0, v" + std::to_string(i) + "; }";
  expect_refusal(many, "", "more than 1022 shared variables");
}

TEST_F(KernelLimit, ParametersAreLimitedAsInCuda) {
  const auto find_kernel_with = [](const std::string& parameters) {
    const PtxImage image(".target sm_90\n.entry k(" + parameters + ") { ret; }");
    const std::unique_ptr<Backend> backend = emulator::make_emulator({});
    return backend->find_kernel(backend->load_module(image.wrapper(), 0), "k").has_value();
  };
  EXPECT_TRUE(find_kernel_with(".param .b8 a[32764]"));
  for (const char* parameters :
       {".param .b8 a[32765]", ".param .b8 a[32757], .param .b64 b", ".param .b8 a[1 << 36]"}) {
    EXPECT_THAT([&] { find_kernel_with(parameters); },
                ThrowsMessage<Refusal>(HasSubstr("more than 32764 bytes of parameters")));
  }
}

TEST_F(KernelLimit, UntouchedAllocationsCannotFillTheMachine) {
  const std::unique_ptr<Backend> backend = emulator::make_emulator({.memory_cap = uint64_t{64} << 20});
  const auto allocate_millions = [&] {
    for (int count = 0; count < 8'000'000; ++count) backend->allocate(1, {.api = "cudaMalloc"});
  };
  EXPECT_THAT(allocate_millions, ThrowsMessage<MemoryCapExceeded>(HasSubstr("the memory cap of 64 MiB")));
}

TEST_F(KernelLimit, TouchingTooMuchMemoryEndsTheCase) {
  expect_memory_cap(".local .b8 big[500000]; bar.sync 0;", {{1}, {1024}});
  // A variable outlives the case, and keeps its device full.
  EXPECT_THROW(Bench().run("mov.u64 a, huge; more: st.u8 [a], id; add.u64 a, a, 4096; bra more;", {{1}, {1}},
                           ".global .b8 huge[1 << 36];"),
               MemoryCapExceeded);
}

TEST_F(KernelLimit, EndlessFreesCannotFillTheMachine) {
  expect_memory_cap("st.param.b64 [x], 200000; more: call (y), malloc, (x); call free, (y); bra more;",
                    {{1}, {32}});
}

TEST_F(KernelLimit, CopiesThatNobodyWaitsForCannotFillTheMachine) {
  expect_memory_cap(
      "mov.u32 r0, shared_tile; mad.lo.u32 r0, id, 4, r0;"
      "more: cp.async.ca.shared.global [r0], [out], 4; bra more;",
      {{1}, {32}});
}

TEST_F(KernelLimit, TheFencesOfAHugeGridCannotFillTheMachine) {
  expect_memory_cap("fence.sc.cta; red.cta.add.u32 [out], 1;", {{0x7fffffff}, {1}});
}

TEST_F(KernelLimit, ALoopThatMakesProgressEndsAtTheBudget) {
  EXPECT_EQ(run("more: red.add.u32 [out], 1; bra more;", {{1}, {1}}), LaunchStatus::Hang);
  EXPECT_THAT(findings.at(0).message, HasSubstr("after 1000000 warp instructions"));
}

}  // namespace
}  // namespace warpfuzz::testing
