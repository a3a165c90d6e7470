#include "backend/emulator/execution/comparisons.hpp"

#include <algorithm>

#include "backend/emulator/execution/launch.hpp"
#include "model/probe.hpp"

namespace warpfuzz::emulator {
namespace {

/// Returns whether it wants more.
bool sample_operands(Warp& warp, const Instruction& in, LaneMask lanes, std::vector<Comparison>& samples) {
  constexpr size_t kSamplesPerLaunch = 4;
  uint8_t& taken = warp.launch->comparison_samples[in.site % warp.launch->comparison_samples.size()];
  if (taken >= kSamplesPerLaunch || samples.size() >= Coverage::kMaxComparisons) return false;
  const uint32_t lane = taken++ % 2 == 0 ? first_lane(lanes) : last_lane(lanes);
  samples.push_back(
      {in.site, in.inputs[0].bytes, warp.value(in.inputs[0], lane), warp.value(in.inputs[1], lane)});
  return taken < kSamplesPerLaunch;
}

/// Distances are between signed numbers, since nvcc turns `a < x && x < b` into an unsigned `x - a < b - a`.
void probe_lanes(const Warp& warp, const Instruction& in, LaneMask lanes, Probe& probe) {
  const auto test = static_cast<IntegerTest>(in.immediate);
  const int spare_bits = 64 - 8 * in.inputs[0].bytes;
  for (; lanes != 0; lanes &= lanes - 1) {
    const uint64_t left = warp.value(in.inputs[0], first_lane(lanes)) << spare_bits;
    const uint64_t right = warp.value(in.inputs[1], first_lane(lanes)) << spare_bits;
    const bool holds = test == IntegerTest::Equal ? left == right
                       : test == IntegerTest::UnsignedLess
                           ? left < right
                           : static_cast<int64_t>(left) < static_cast<int64_t>(right);
    const auto a = static_cast<double>(static_cast<int64_t>(left) >> spare_bits);
    const auto b = static_cast<double>(static_cast<int64_t>(right) >> spare_bits);
    const bool must_pass = test == IntegerTest::Equal ? holds : !holds;
    probe.compare(in.site, holds, a - b + (must_pass ? 1 : 0), std::min(std::abs(a), std::abs(b)));
  }
}

}  // namespace

void watch_comparison(Warp& warp, const Instruction& in, LaneMask lanes) {
  Coverage& coverage = *warp.launch->machine.options.coverage;
  const bool wants_samples = sample_operands(warp, in, lanes, coverage.comparisons);
  if (coverage.probe != nullptr && !coverage.probe->is_settled(in.site))
    return probe_lanes(warp, in, lanes, *coverage.probe);
  if (!wants_samples) in.watch &= ~WatchComparison;
}

}  // namespace warpfuzz::emulator
