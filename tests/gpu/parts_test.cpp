#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "backend/emulator/emulator.hpp"
#include "backend/gpu/device_timer.hpp"
#include "backend/gpu/edge_counters.hpp"
#include "backend/gpu/regions.hpp"
#include "backend/gpu/sweeper.hpp"
#include "dense/dense.hpp"
#include "device/control.hpp"
#include "device/modules/registry.hpp"
#include "gpu/cards.hpp"
#include "gpu/sample_kernels.hpp"
#include "ptx/fat_binary.hpp"
#include "ptx/parser.hpp"
#include "reports/scratch_folder.hpp"
#include "support/files.hpp"
#include "support/operations.hpp"
#include "support/ptx_image.hpp"
#include "support/strings.hpp"

namespace warpfuzz::testing {
namespace {

constexpr uint64_t kMebibyte = uint64_t{1} << 20;

/// Every kind of counted statement. Lane i of each warp leaves the loop after i % 4 + 1 turns.
constexpr std::string_view kBranches = R"(
.version 8.0
.target sm_75
.address_size 64
.func nothing() { ret; }
.visible .entry branches(.param .u32 limit) {
  .reg .pred %p; .reg .b32 %r<4>;
  mov.u32 %r0, %tid.x;
  ld.param.u32 %r3, [limit];
  setp.ge.u32 %p, %r0, %r3;
  @%p ret;
  and.b32 %r1, %r0, 3;
  mov.u32 %r2, 0;
AGAIN:
  add.u32 %r2, %r2, 1;
  { .reg .pred done; setp.gt.u32 done, %r2, %r1; @!done bra AGAIN; }
  bar.warp.sync 0xffffffff;
  setp.lt.u32 %p, %r0, 32;
  @%p call nothing, ();
  shr.u32 %r1, %r0, 6;
TABLE: .branchtargets FIRST, SECOND, THIRD;
  brx.idx %r1, TABLE;
FIRST: exit;
SECOND: exit;
THIRD: trap;
})";

TEST(Placement, AnAllocationTouchesTheEndThatIsGuarded) {
  const gpu::Region region = {64 * kMebibyte, 2 * kMebibyte, 2 * kMebibyte};
  EXPECT_EQ(place(region, 4000, gpu::Side::End, 16) + 4000, region.end());
  EXPECT_EQ(place(region, 4001, gpu::Side::End, 16) + 4016, region.end());
  EXPECT_EQ(place(region, 4000, gpu::Side::End, 256) + 4096, region.end());
  EXPECT_EQ(place(region, region.size, gpu::Side::End, 256), region.begin);
  EXPECT_EQ(place(region, 4000, gpu::Side::Start, 16), region.begin);
}

TEST(Placement, MappingsComeInFewSizesAndWasteAQuarterAtMost) {
  std::set<uint64_t> sizes;
  for (uint64_t size = 1; size < uint64_t{1} << 37; size += size / 97 + 1) {
    const uint64_t mapped = gpu::mapping_size(size, 2 * kMebibyte);
    EXPECT_EQ(mapped % (2 * kMebibyte), 0U);
    EXPECT_GE(mapped, size);
    EXPECT_LE(mapped, size + std::max(size / 4, 2 * kMebibyte));
    sizes.insert(mapped);
  }
  EXPECT_LE(sizes.size(), 64U);
}

TEST(DeviceTime, WorkThatOverlapsCountsOnce) {
  EXPECT_EQ(gpu::covered_seconds({{5, 6}, {-1, 2}, {1, 3}, {1.5, 1.75}}), 5);
}

TEST(EdgeCounters, LinesKeepTheirNumbers) {
  const gpu::CountedPtx counted =
      gpu::add_edge_counters(ptx::parse_module(std::string(kBranches)), "counters");
  EXPECT_EQ(counted.edges.size(), 9U);
  EXPECT_EQ(std::ranges::count(counted.text, '\n'), std::ranges::count(kBranches, '\n'));
}

TEST(EdgeCounters, PtxasAcceptsThem) {
  if (!std::filesystem::exists(WARPFUZZ_PTXAS)) GTEST_SKIP() << "there is no ptxas beside nvcc";
  const void* samples = device::registry().kernel(samples::add_one_stub()).value().binary->wrapper;
  const ScratchFolder folder;
  for (const std::string& text : {std::string(kBranches), std::string(gpu::Sweeper::ptx()),
                                  ptx::extract_registered_ptx(samples, 90).at(0)}) {
    const gpu::CountedPtx counted = gpu::add_edge_counters(ptx::parse_module(text), "counters");
    EXPECT_FALSE(counted.edges.empty());
    write_file_atomically(folder / "a.ptx", counted.text);
    const std::vector<std::string> words = {WARPFUZZ_PTXAS,   "-arch=sm_90", "-O1",
                                            folder / "a.ptx", "-o",          folder / "a.cubin"};
    // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
    EXPECT_EQ(std::system(shell_command(words).c_str()), 0);
  }
}

/// The two back ends number edges differently.
std::vector<int> sorted_counts(const Coverage& coverage) {
  std::vector<int> counts(coverage.edges.begin(), coverage.edges.end());
  std::erase(counts, 0);
  std::ranges::sort(counts);
  return counts;
}

class Counts : public ::testing::TestWithParam<Driver> {
 protected:
  void SetUp() override {
    if (const std::string reason = why_unavailable_in_process(GetParam()); !reason.empty())
      GTEST_SKIP() << reason;
  }
  void TearDown() override { device::configure({}); }

  gpu::Options options() const { return {.driver_file = file_of(GetParam())}; }

  static void launch_branches(Backend& backend) {
    const ModuleId module = backend.load_module(PtxImage(kBranches).wrapper(), 0);
    const uint32_t limit = 96;
    launch(backend, {.kernel = backend.find_kernel(module, "branches").value(),
                     .shape = {{3}, {128}},
                     .parameters = std::as_bytes(std::span(&limit, 1))});
  }

  /// Of two cases, so that counts which the first left behind would show.
  static std::vector<int> counts_of_a_sum(std::optional<gpu::Options> gpu) {
    constexpr int kRows = 64;
    constexpr int kCols = 64;
    constexpr size_t kElements = size_t{kRows} * kCols;
    const auto coverage = std::make_unique<Coverage>();
    device::configure({.backend = {.coverage = coverage.get()}, .gpu = std::move(gpu)});
    for (int round = 0; round < 2; ++round) {
      coverage->edges.fill(0);
      device::begin_case({});
      float* data = nullptr;
      cudaMalloc(reinterpret_cast<void**>(&data), (kElements + kCols) * sizeof(float));
      cudaMemset(data, 0, kElements * sizeof(float));
      dense::reduce_columns<float>({dense::Operator::Sum}, {data, kRows, kCols, kCols}, data + kElements,
                                   nullptr);
      cudaFree(data);
      EXPECT_FALSE(device::end_case().device_failed);
    }
    return sorted_counts(*coverage);
  }
};

TEST_P(Counts, OfEveryKindOfBranchMatchTheEmulators) {
  const auto emulated = std::make_unique<Coverage>();
  launch_branches(
      *emulator::make_emulator({.coverage = emulated.get(), .on_finding = [](const Finding& finding) {
                                  ADD_FAILURE() << finding.message;
                                }}));
  const auto counted = std::make_unique<Coverage>();
  const std::unique_ptr<Backend> card = gpu::make_gpu({.coverage = counted.get()}, options());
  launch_branches(*card);
  card->end_case();
  EXPECT_EQ(sorted_counts(*emulated), (std::vector{1, 3, 3, 3, 6, 6, 9, 27, 36}));
  EXPECT_EQ(sorted_counts(*counted), sorted_counts(*emulated));
}

TEST_P(Counts, OfABuiltInKernelMatchTheEmulators) {
  const std::vector<int> emulated = counts_of_a_sum(std::nullopt);
  EXPECT_GT(emulated.size(), 5U);
  EXPECT_EQ(counts_of_a_sum(options()), emulated);
}

WARPFUZZ_ON_BOTH_DRIVERS(Counts);

}  // namespace
}  // namespace warpfuzz::testing
