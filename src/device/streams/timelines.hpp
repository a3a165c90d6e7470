#pragma once

#include <map>
#include <span>
#include <vector>

#include "device/streams/clock.hpp"

namespace warpfuzz::runtime {

/// Which operations are pending: executed already, but not yet known by the host to be complete. Host threads
/// synchronise in ways that the runtime cannot see, so what one of them has waited for is complete for all.
class Timelines {
 public:
  TimelineId add() { return ++last_timeline_; }
  /// Starts an operation, and adds it to `clock`.
  Moment advance(TimelineId timeline, Clock& clock);
  /// `moments` come from `pending` or `pending_in`.
  void complete(std::span<const Moment> moments);

  bool is_idle() const { return busy_.empty(); }
  bool is_pending(Moment moment) const;
  /// The last pending operation of each timeline.
  std::vector<Moment> pending() const;
  /// The same among those that `clock` covers.
  std::vector<Moment> pending_in(const Clock& clock) const;
  /// Whether `clock` covers every pending operation. It says no rather than look at many timelines.
  bool surely_covers_pending(const Clock& clock) const;
  /// Empties a clock that is known to cover nothing pending, so that dead timelines do not pile up in it.
  void clear_if_complete(Clock& clock) const;

 private:
  struct Progress {
    uint64_t completed;
    uint64_t last;
  };

  std::map<TimelineId, Progress> busy_;  ///< The timelines that have pending work.
  TimelineId last_timeline_ = 0;
  uint64_t last_tick_ = 0;
};

}  // namespace warpfuzz::runtime
