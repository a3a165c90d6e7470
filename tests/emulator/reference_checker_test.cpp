// Holds the race detector and the footprints to a checker that looks at every pair of single accesses.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "backend/emulator/emulator.hpp"
#include "support/operations.hpp"
#include "support/ptx_image.hpp"
#include "support/random.hpp"

namespace warpfuzz::emulator {
namespace {

constexpr uint32_t kWarpsPerBlock = 2;
constexpr uint32_t kBlocks = 2;
constexpr uint32_t kThreads = kBlocks * kWarpsPerBlock * 32;
constexpr uint32_t kBytes = 3 * 4096;
constexpr uint32_t kAbsent = ~0U;

enum class Kind : uint8_t { Load, Store, Atomic, VolatileLoad, DoubtfulLoad, UnusedLoad };

/// One instruction, which some threads of one warp execute.
struct Step {
  Kind kind;
  uint32_t warp;  ///< It is counted over the grid.
  uint32_t bytes;
  uint32_t repeats;
  std::array<uint32_t, 32> offsets;
  uint32_t block_barriers;  ///< So many come before it.
  uint32_t warp_barriers;

  bool writes() const { return kind == Kind::Store || kind == Kind::Atomic; }
  bool is_strong() const { return kind == Kind::Atomic || kind == Kind::VolatileLoad; }
};

struct Program {
  bool is_shared;
  std::vector<Step> steps;
};

bool race(const Step& one, const Step& other, bool is_shared) {
  const bool is_one_block = one.warp / kWarpsPerBlock == other.warp / kWarpsPerBlock;
  if (one.kind == Kind::UnusedLoad || other.kind == Kind::UnusedLoad) return false;
  if ((!one.writes() && !other.writes()) || (one.is_strong() && other.is_strong())) return false;
  if (is_one_block ? one.block_barriers != other.block_barriers : is_shared) return false;
  if (one.warp == other.warp && one.warp_barriers != other.warp_barriers) return false;
  for (uint32_t lane = 0; lane < 32; ++lane) {
    for (uint32_t other_lane = 0; other_lane < 32; ++other_lane) {
      const uint32_t here = one.offsets[lane];
      const uint32_t there = other.offsets[other_lane];
      if (here == kAbsent || there == kAbsent || (one.warp == other.warp && lane == other_lane)) continue;
      if (here < there + other.bytes && there < here + one.bytes) return true;
    }
  }
  return false;
}

class ProgramMaker {
 public:
  explicit ProgramMaker(uint64_t seed) : random_(seed) {}

  /// Most steps that would race are drawn again, so that a race mostly comes after a long history.
  Program make(bool is_shared) {
    Program program{is_shared, {}};
    for (uint32_t attempts = 4 + below(40); attempts != 0; --attempts) {
      const Step step = make_step(program.steps);
      const auto races = [&](const Step& other) { return race(step, other, is_shared); };
      if ((races(step) || std::ranges::any_of(program.steps, races)) && below(12) != 0) continue;
      program.steps.push_back(step);
    }
    return program;
  }

 private:
  uint32_t below(uint32_t bound) { return static_cast<uint32_t>(random_.below(bound)); }

  /// These are runs with any step, tiles, broadcasts and scattered lanes. The second place straddles two
  /// pages.
  void spread_lanes(Step& step) {
    const uint32_t start = (below(2) * 3900 + below(2) * below(400)) / step.bytes;
    const uint32_t stride = std::array{1U, 1U, 1U, 0U, 2U, 3U, 11U}[below(7)];
    const uint32_t width = std::array{32U, 32U, 16U, 8U, 4U}[below(5)];
    const uint32_t pitch = below(2) * below(40);
    const uint32_t scatter = below(5) == 0 ? (below(2) == 0 ? 64 : 4096 / step.bytes) : 1;
    const uint32_t first = below(3) == 0 ? below(32) : 0;
    const uint32_t end = below(3) == 0 ? first + 1 + below(32 - first) : 32;
    const bool has_holes = below(6) == 0;
    for (uint32_t lane = 0; lane < 32; ++lane) {
      const uint32_t element = start + lane / width * pitch + lane % width * stride + below(scatter);
      const bool takes_part = lane >= first && lane < end && (!has_holes || below(2) == 0);
      step.offsets[lane] = takes_part ? element * step.bytes % kBytes : kAbsent;
    }
  }

  Step make_step(const std::vector<Step>& earlier) {
    const Kind kind =
        std::array{Kind::Load,   Kind::Load,         Kind::Store,        Kind::Store,
                   Kind::Atomic, Kind::VolatileLoad, Kind::DoubtfulLoad, Kind::UnusedLoad}[below(8)];
    Step step{kind, below(kBlocks * kWarpsPerBlock), kind <= Kind::Store ? 1U << below(5) : 4};
    spread_lanes(step);
    if (!earlier.empty() && below(3) == 0) {
      const Step& model = earlier[below(earlier.size())];
      if (model.bytes >= step.bytes) step.offsets = model.offsets;
      if (below(2) == 0) step.warp = model.warp;
    }
    // So many fill a log.
    step.repeats = below(24) == 0 ? 1100 : 1;
    step.block_barriers = (earlier.empty() ? 0 : earlier.back().block_barriers) + (below(6) == 0 ? 1 : 0);
    step.warp_barriers = (earlier.empty() ? 0 : earlier.back().warp_barriers) + (below(8) == 0 ? 1 : 0);
    return step;
  }

  Random random_;
};

std::string instruction_of(const Step& step) {
  const std::array<std::string_view, 5> types = {"u8", "u16", "u32", "v2.u32", "v4.u32"};
  const std::string_view type = types.at(std::countr_zero(step.bytes));
  const std::string_view values = step.bytes == 16 ? "{v0, v1, v2, v3}" : step.bytes == 8 ? "{v0, v1}" : "v0";
  constexpr std::string_view kUse = "st.global.v4.u32 [sink], {v0, v1, v2, v3};";
  switch (step.kind) {
    case Kind::Load: return fmt::format("ld.{} {}, [at]; {}", type, values, kUse);
    case Kind::Store: return fmt::format("st.{} [at], {};", type, values);
    case Kind::Atomic: return "red.add.u32 [at], 1;";
    case Kind::VolatileLoad: return fmt::format("ld.volatile.u32 v0, [at]; {}", kUse);
    case Kind::DoubtfulLoad: return "ld.u32 r1, [at]; @always st.global.u32 [sink], r1;";
    default: return "ld.u32 r1, [at]; @!always st.global.u32 [sink], r1;";
  }
}

/// Each thread finds its offset for a step in a table. The source line of a step is its number, from 1.
std::string ptx_of(const Program& program) {
  std::string text = fmt::format(
      R"(.file 1 "steps.cu" .target sm_80 .entry k(.param .u64 bytes, .param .u64 sinks, .param .u64 table) {{
      .shared .align 16 .b8 tile[{}]; .reg .b64 base, sink, row, at; .reg .b32 id, r<3>, v<4>; .reg .pred p, always;
      ld.param.u64 sink, [sinks]; ld.param.u64 row, [table]; {};
      mov.u32 r0, %ctaid.x; mov.u32 r1, %ntid.x; mov.u32 r2, %tid.x; mad.lo.u32 id, r0, r1, r2;
      mad.wide.u32 sink, id, 16, sink; mad.wide.u32 row, id, 4, row; setp.ne.u32 always, r1, 0;)",
      kBytes, program.is_shared ? "cvta.shared.u64 base, tile" : "ld.param.u64 base, [bytes]");
  for (size_t i = 0; i < program.steps.size(); ++i) {
    const Step& step = program.steps[i];
    if (i > 0 && program.steps[i - 1].block_barriers != step.block_barriers) text += "bar.sync 0;";
    if (i > 0 && program.steps[i - 1].warp_barriers != step.warp_barriers) text += "bar.warp.sync -1;";
    text += fmt::format(
        "\n.loc 1 {0} 1\nld.global.u32 r0, [row+{1}]; setp.eq.u32 p, r0, -1; @p bra skip{0}; mad.wide.u32 "
        "at, r0, 1, base;"
        "mov.u32 r2, {2}; again{0}: {3} sub.u32 r2, r2, 1; setp.ne.u32 p, r2, 0; @p bra again{0}; skip{0}:",
        i + 1, i * kThreads * 4, step.repeats, instruction_of(step));
  }
  return text + "ret; }";
}

/// The lines of two steps, the lower first.
using Race = std::pair<uint32_t, uint32_t>;

struct Verdict {
  std::set<Race> races;
  std::array<std::vector<bool>, 4> touched = {std::vector<bool>(kBytes), std::vector<bool>(kBytes),
                                              std::vector<bool>(kBytes), std::vector<bool>(kBytes)};
};

Verdict judge_every_pair(const Program& program) {
  Verdict verdict;
  for (uint32_t i = 0; i < program.steps.size(); ++i) {
    const Step& step = program.steps[i];
    for (uint32_t j = i; j < program.steps.size(); ++j) {
      if (race(step, program.steps[j], program.is_shared)) verdict.races.emplace(i + 1, j + 1);
    }
    for (const uint32_t offset : step.offsets) {
      if (offset == kAbsent || program.is_shared || step.kind == Kind::UnusedLoad) continue;
      std::fill_n(verdict.touched.at((step.writes() ? 1 : 0) + (step.is_strong() ? 2 : 0)).begin() + offset,
                  step.bytes, true);
    }
  }
  return verdict;
}

void add_footprint(const TouchedRange& range, DeviceAddress base, Verdict& verdict) {
  for (DeviceAddress at = range.begin; at < range.end && at - base < kBytes; ++at) {
    const uint64_t distance = at - range.begin;
    const bool is_touched = range.mask != 0  ? (range.mask >> distance / range.width & 1) != 0
                            : range.gap != 0 ? distance % (range.width + range.gap) < range.width
                                             : true;
    if (is_touched) verdict.touched.at(static_cast<size_t>(range.kind))[at - base] = true;
  }
}

Verdict emulate(const Program& program, uint64_t schedule) {
  Verdict verdict;
  const auto backend = make_emulator(
      {.report_same_value_stores = true, .on_finding = [&](const Finding& finding) {
         if (finding.kind != FindingKind::DataRace) return;
         verdict.races.insert(std::minmax(finding.sites[0].stack[0].line, finding.sites[1].stack[0].line));
       }});
  std::vector<uint32_t> table((program.steps.size() + 1) * kThreads, kAbsent);
  for (size_t i = 0; i < program.steps.size(); ++i)
    std::ranges::copy(program.steps[i].offsets, &table[i * kThreads + size_t{program.steps[i].warp} * 32]);
  const std::array buffers = {backend->allocate(kBytes, {}), backend->allocate(uint64_t{kThreads} * 16, {}),
                              backend->allocate(table.size() * 4, {})};
  testing::fill(*backend, buffers[0], std::byte{0}, kBytes);
  backend->write(buffers[2], std::as_bytes(std::span(table)));
  const testing::PtxImage image(ptx_of(program));
  const KernelId kernel = *backend->find_kernel(backend->load_module(image.wrapper(), 0), "k");
  backend->begin_case({.schedule_seed = schedule});
  const OperationResult result = testing::launch(
      *backend,
      {kernel, {{kBlocks}, {kWarpsPerBlock * 32}}, std::as_bytes(std::span(buffers)), kBlocks, false, true});
  EXPECT_EQ(result.status, LaunchStatus::Completed);
  for (const TouchedRange& range : result.footprint) add_footprint(range, buffers[0], verdict);
  return verdict;
}

/// A cell forgets some accesses, so not every pair that races is found. But every program that has one is.
TEST(RandomKernels, RaceAndLeaveFootprintsAsTheReferenceSays) {
  constexpr int kPrograms = 2000;
  int racy = 0;
  for (int seed = 1; seed <= kPrograms; ++seed) {
    const Program program = ProgramMaker(seed).make(seed % 2 == 0);
    const Verdict expected = judge_every_pair(program);
    const Verdict actual = emulate(program, seed % 5);
    ASSERT_THAT(actual.races, ::testing::IsSubsetOf(expected.races)) << seed;
    ASSERT_EQ(actual.races.empty(), expected.races.empty())
        << seed << ::testing::PrintToString(expected.races);
    ASSERT_TRUE(actual.touched == expected.touched) << seed;
    racy += expected.races.empty() ? 0 : 1;
  }
  EXPECT_GT(racy, kPrograms / 5);
  EXPECT_LT(racy, kPrograms * 4 / 5);
}

}  // namespace
}  // namespace warpfuzz::emulator
