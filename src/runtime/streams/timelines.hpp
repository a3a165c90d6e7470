#pragma once

#include <cstdint>
#include <vector>

namespace warpfuzz::runtime {

/// A sequence of operations that run in order: a stream, or one branch of the graphs launched into a stream.
using TimelineId = uint64_t;

/// One operation's place on its timeline. Ticks rise across all timelines.
struct Moment {
  TimelineId timeline = 0;
  uint64_t tick = 0;
};

/// A sparse vector clock: the latest operation of each timeline that happens before some point.
class Clock {
 public:
  /// Zero if the clock holds nothing of that timeline.
  uint64_t tick_of(TimelineId timeline) const;
  bool covers(Moment moment) const { return tick_of(moment.timeline) >= moment.tick; }
  bool covers(const Clock& other) const;
  void add(Moment moment);
  void join(const Clock& other);
  template <class Predicate>
  void erase_if(Predicate predicate) {
    std::erase_if(moments_, predicate);
  }

  bool empty() const { return moments_.empty(); }
  auto begin() const { return moments_.begin(); }
  auto end() const { return moments_.end(); }

 private:
  std::vector<Moment> moments_;  ///< Sorted by timeline.
};

/// Which operations are pending: executed already, but not yet known by the host to be complete. Host threads
/// synchronise in ways that the runtime cannot see, so what one of them has waited for is complete for all.
class Timelines {
 public:
  TimelineId add() { return ++last_timeline_; }
  /// Starts an operation, and adds it to `clock`.
  Moment advance(TimelineId timeline, Clock& clock);
  void complete(const Clock& clock);

  bool is_pending(Moment moment) const;
  /// Covers every pending operation.
  const Clock& pending() const { return issued_; }
  void drop_completed(Clock& clock) const;

 private:
  // Both hold the timelines that have pending work, and no others.
  Clock issued_;
  Clock completed_;
  TimelineId last_timeline_ = 0;
  uint64_t last_tick_ = 1;
};

}  // namespace warpfuzz::runtime
