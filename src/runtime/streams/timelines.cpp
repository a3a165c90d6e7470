#include "runtime/streams/timelines.hpp"

#include <algorithm>

namespace warpfuzz::runtime {

uint64_t Clock::tick_of(TimelineId timeline) const {
  const auto found = std::ranges::lower_bound(moments_, timeline, {}, &Moment::timeline);
  return found != moments_.end() && found->timeline == timeline ? found->tick : 0;
}

bool Clock::covers(const Clock& other) const {
  return std::ranges::all_of(other.moments_, [this](Moment moment) { return covers(moment); });
}

void Clock::add(Moment moment) {
  const auto found = std::ranges::lower_bound(moments_, moment.timeline, {}, &Moment::timeline);
  if (found != moments_.end() && found->timeline == moment.timeline) {
    found->tick = std::max(found->tick, moment.tick);
  } else {
    moments_.insert(found, moment);
  }
}

void Clock::join(const Clock& other) {
  for (const Moment moment : other.moments_) add(moment);
}

Moment Timelines::advance(TimelineId timeline, Clock& clock) {
  if (issued_.tick_of(timeline) == 0) completed_.add({timeline, last_tick_});
  const Moment moment = {timeline, ++last_tick_};
  issued_.add(moment);
  clock.add(moment);
  return moment;
}

void Timelines::complete(const Clock& clock) {
  for (const Moment moment : clock) {
    if (is_pending(moment)) completed_.add(moment);
  }
  issued_.erase_if([this](Moment last) { return completed_.covers(last); });
  completed_.erase_if([this](Moment done) { return issued_.tick_of(done.timeline) == 0; });
}

bool Timelines::is_pending(Moment moment) const {
  const uint64_t completed = completed_.tick_of(moment.timeline);
  return completed != 0 && moment.tick > completed;
}

void Timelines::drop_completed(Clock& clock) const {
  clock.erase_if([this](Moment moment) { return !is_pending(moment); });
}

}  // namespace warpfuzz::runtime
