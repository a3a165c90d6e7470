#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace warpfuzz::runtime {

/// A sequence of operations that run in order: a stream, or one branch of the graphs launched into a stream.
using TimelineId = uint64_t;

/// One operation's place on its timeline. Ticks start at 1, and rise across all timelines.
struct Moment {
  TimelineId timeline = 0;
  uint64_t tick = 0;

  bool operator==(const Moment&) const = default;
};

/// A vector clock: the latest operation of each timeline that happens before some point.
///
/// Every stream, event and graph node has one, and each may name every stream. So clocks are trees that share
/// their equal parts: a copy costs nothing, and a join only what is news to both sides.
class Clock {
 public:
  /// It must hold for all that happens before a moment if it holds for that moment.
  using Predicate = std::function<bool(Moment)>;

  /// Zero if the clock holds nothing of that timeline.
  uint64_t tick_of(TimelineId timeline) const;
  bool covers(Moment moment) const { return tick_of(moment.timeline) >= moment.tick; }

  /// Adds a new operation, which follows all that the clock covers and all that came before on its timeline.
  void add(Moment moment);
  void join(const Clock& other);

  /// The moments for which `is_known` does not hold, in the order of their timelines.
  std::vector<Moment> moments_beyond(const Predicate& is_known) const;
  /// An operation that follows all the others, if the clock knows of one. It does after `add`.
  const Moment* latest() const;

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  static Tree merged(const Tree& mine, const Tree& theirs, const Clock* my_clock, const Clock* their_clock);

  Tree root_;
};

}  // namespace warpfuzz::runtime
