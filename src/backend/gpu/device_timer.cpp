#include "backend/gpu/device_timer.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace warpfuzz::gpu {
namespace {

/// Adding up waits for the work, so it is seldom done.
constexpr size_t kMaxTimed = size_t{1} << 15;

}  // namespace

double covered_seconds(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::begin);
  double total = 0;
  double reached = std::numeric_limits<double>::lowest();
  for (const Interval& interval : intervals) {
    total += std::max(interval.end - std::max(interval.begin, reached), 0.0);
    reached = std::max(reached, interval.end);
  }
  return total;
}

void DeviceTimer::add(Timed timed) {
  timed_.push_back(std::move(timed));
  if (timed_.size() == kMaxTimed) add_up();
}

void DeviceTimer::add_up() {
  const std::vector<Timed> all = std::exchange(timed_, {});
  std::vector<Interval> kernels;
  std::vector<Interval> copies;
  for (const Timed& timed : all) {
    const double begin = seconds_between(all.front().before, timed.before);
    (timed.work == Work::Kernel ? kernels : copies)
        .push_back({begin, begin + seconds_between(timed.before, timed.after)});
  }
  total_.kernel_seconds += covered_seconds(std::move(kernels));
  total_.copy_seconds += covered_seconds(std::move(copies));
}

DeviceTime DeviceTimer::take() {
  add_up();
  return std::exchange(total_, {});
}

}  // namespace warpfuzz::gpu
