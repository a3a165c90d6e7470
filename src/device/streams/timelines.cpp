#include "device/streams/timelines.hpp"

#include <algorithm>

namespace warpfuzz::runtime {

Moment Timelines::advance(TimelineId timeline, Clock& clock) {
  Progress& progress = busy_.try_emplace(timeline, Progress{.completed = last_tick_}).first->second;
  const Moment moment = {timeline, progress.last = ++last_tick_};
  clock.add(moment);
  return moment;
}

void Timelines::complete(std::span<const Moment> moments) {
  for (const Moment moment : moments) {
    const auto found = busy_.find(moment.timeline);
    found->second.completed = moment.tick;
    if (found->second.last == moment.tick) busy_.erase(found);
  }
}

bool Timelines::is_pending(Moment moment) const {
  const auto found = busy_.find(moment.timeline);
  return found != busy_.end() && moment.tick > found->second.completed;
}

std::vector<Moment> Timelines::pending() const {
  std::vector<Moment> moments;
  moments.reserve(busy_.size());
  for (const auto& [timeline, progress] : busy_) moments.push_back({timeline, progress.last});
  return moments;
}

std::vector<Moment> Timelines::pending_in(const Clock& clock) const {
  return clock.moments_beyond([this](Moment moment) { return !is_pending(moment); });
}

bool Timelines::surely_covers_pending(const Clock& clock) const {
  constexpr size_t kMaxTimelines = 16;
  const auto is_covered = [&](const auto& entry) { return clock.covers({entry.first, entry.second.last}); };
  return busy_.size() <= kMaxTimelines && std::ranges::all_of(busy_, is_covered);
}

void Timelines::clear_if_complete(Clock& clock) const {
  const Moment* latest = clock.latest();
  if (is_idle() || (latest != nullptr && !is_pending(*latest))) clock = {};
}

}  // namespace warpfuzz::runtime
