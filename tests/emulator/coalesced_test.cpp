#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "backend/emulator/emulator.hpp"
#include "support/operations.hpp"
#include "support/ptx_image.hpp"
#include "support/random.hpp"

// Random programs of coalesced accesses, against a model that looks at every pair of single accesses.
namespace warpfuzz::emulator {
namespace {

constexpr uint32_t kWarpsPerBlock = 2;
constexpr uint32_t kBlocks = 2;
constexpr uint32_t kWords = 1200;

/// Some adjacent lanes of one warp access adjacent words.
struct WarpAccess {
  uint32_t warp;  ///< Counted over the grid.
  uint32_t first_lane;
  uint32_t lanes;
  uint32_t first_word;
  bool writes;
  uint32_t barriers_before;

  uint32_t first_thread() const { return warp * 32 + first_lane; }
  bool touches(uint32_t word) const { return word - first_word < lanes; }
  uint32_t thread_at(uint32_t word) const { return first_thread() + word - first_word; }
};

std::vector<WarpAccess> random_program(Random& random) {
  const auto below = [&](uint32_t bound) { return static_cast<uint32_t>(random.below(bound)); };
  // The second place straddles two pages.
  const uint32_t place = below(2) * 960;
  const uint32_t warps = kWarpsPerBlock * (1 + below(kBlocks));
  std::vector<WarpAccess> steps(2 + below(6));
  uint32_t barriers = 0;
  for (WarpAccess& step : steps) {
    const uint32_t first_lane = below(2) * below(32);
    const uint32_t lanes = below(2) == 0 ? 32 - first_lane : 1 + below(32 - first_lane);
    const uint32_t word = below(2) == 0 ? below(4) * 32 + first_lane : below(128);
    barriers += below(3) == 0 ? 1 : 0;
    step = {below(warps), first_lane, lanes, place + word, below(3) == 0, barriers};
  }
  return steps;
}

bool race(const WarpAccess& one, const WarpAccess& other, bool is_shared) {
  const bool same_block = one.warp / kWarpsPerBlock == other.warp / kWarpsPerBlock;
  if (!one.writes && !other.writes) return false;
  if (same_block ? one.barriers_before != other.barriers_before : is_shared) return false;
  for (uint32_t word = one.first_word; one.touches(word); ++word) {
    if (other.touches(word) && one.thread_at(word) != other.thread_at(word)) return true;
  }
  return false;
}

/// Each store has a value of its own, and each load has an effect.
std::string ptx_of(const std::vector<WarpAccess>& steps, bool is_shared) {
  std::string text =
      fmt::format(R"(.target sm_80 .entry k(.param .u64 words, .param .u64 sinks) {{
      .shared .align 4 .b8 tile[{}]; .reg .b64 base, sink, at; .reg .b32 id, r<3>; .reg .pred p;
      ld.param.u64 sink, [sinks]; {};
      mov.u32 r0, %ctaid.x; mov.u32 r1, %ntid.x; mov.u32 r2, %tid.x; mad.lo.u32 id, r0, r1, r2;
      mad.wide.u32 sink, id, 4, sink;)",
                  kWords * 4, is_shared ? "cvta.shared.u64 base, tile" : "ld.param.u64 base, [words]");
  for (size_t i = 0; i < steps.size(); ++i) {
    const WarpAccess& step = steps[i];
    if (i > 0 && steps[i - 1].barriers_before != step.barriers_before) text += "bar.sync 0;";
    text += fmt::format(
        "sub.u32 r0, id, {0}; setp.ge.u32 p, r0, {1}; @p bra skip{2}; mad.wide.u32 at, r0, 4, base;\n"
        "{3} skip{2}:\n",
        step.first_thread(), step.lanes, i,
        step.writes ? fmt::format("st.u32 [at+{}], {};", step.first_word * 4, i + 1)
                    : fmt::format("ld.u32 r1, [at+{}]; st.global.u32 [sink], r1;", step.first_word * 4));
  }
  return text + "ret; }";
}

struct Observed {
  bool raced = false;
  std::set<uint32_t> touched;
  std::set<uint32_t> written;
};

Observed observe(const std::vector<WarpAccess>& steps, bool is_shared, uint64_t schedule) {
  Observed observed;
  const auto backend = make_emulator({.on_finding = [&](const Finding& finding) {
    observed.raced |= finding.kind == FindingKind::DataRace;
  }});
  const std::array buffers = {backend->allocate(uint64_t{kWords} * 4, {}), backend->allocate(1024, {})};
  testing::fill(*backend, buffers[0], std::byte{0}, uint64_t{kWords} * 4);
  const testing::PtxImage image(ptx_of(steps, is_shared));
  const KernelId kernel = *backend->find_kernel(backend->load_module(image.wrapper(), 0), "k");
  backend->begin_case({.schedule_seed = schedule});
  const OperationResult result = testing::launch(
      *backend,
      {kernel, {{kBlocks}, {kWarpsPerBlock * 32}}, std::as_bytes(std::span(buffers)), kBlocks, false, true});
  EXPECT_EQ(result.status, LaunchStatus::Completed);
  for (const TouchedRange& range : result.footprint) {
    for (uint64_t offset = range.begin - buffers[0];
         offset < std::min(range.end - buffers[0], uint64_t{kWords} * 4); offset += 4) {
      if (range.gap != 0 && (buffers[0] + offset - range.begin) % (range.width + range.gap) >= range.width)
        continue;
      observed.touched.insert(offset / 4);
      if (range.kind == AccessKind::Write) observed.written.insert(offset / 4);
    }
  }
  return observed;
}

Observed predict(const std::vector<WarpAccess>& steps, bool is_shared) {
  Observed expected;
  for (const WarpAccess& step : steps) {
    expected.raced |=
        std::ranges::any_of(steps, [&](const WarpAccess& other) { return race(step, other, is_shared); });
    for (uint32_t word = step.first_word; step.touches(word) && !is_shared; ++word) {
      expected.touched.insert(word);
      if (step.writes) expected.written.insert(word);
    }
  }
  return expected;
}

TEST(CoalescedAccesses, RaceAndLeaveFootprintsAsSingleOnesWould) {
  constexpr int kPrograms = 2000;
  int racy = 0;
  for (int seed = 1; seed <= kPrograms; ++seed) {
    Random random(seed);
    const std::vector<WarpAccess> steps = random_program(random);
    const bool is_shared = seed % 2 == 0;
    const Observed expected = predict(steps, is_shared);
    const Observed observed = observe(steps, is_shared, seed % 5);
    ASSERT_EQ(observed.raced, expected.raced) << ptx_of(steps, is_shared);
    ASSERT_EQ(observed.touched, expected.touched) << ptx_of(steps, is_shared);
    ASSERT_EQ(observed.written, expected.written) << ptx_of(steps, is_shared);
    racy += expected.raced ? 1 : 0;
  }
  EXPECT_GT(racy, kPrograms / 10);
  EXPECT_LT(racy, kPrograms * 9 / 10);
}

}  // namespace
}  // namespace warpfuzz::emulator
