#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "cases/mutation/mutator.hpp"
#include "model/probe.hpp"

namespace warpfuzz {

/// The search for code behind a size threshold, to which coverage gives no slope: a hit count says the same
/// of 200 turns as of 12,000. For each goal of a `Probe` it keeps the case that came nearest, and grows or
/// skews that. A kernel that spills above 12,288 columns shows a comparison of 40 with 12,288; four times the
/// row length makes that 160, and the line through the two readings then gives the length that turns it.
class Climber {
 public:
  /// The emulator fills it in while a case from `next` runs.
  Probe& probe() { return probe_; }

  /// `offered` is some case of the corpus, and costs `offered_cost`. No step is meant to cost over `ceiling`.
  Script next(const Choices& offered, double offered_cost, double ceiling, Mutator& mutator, Rng& rng);
  /// Takes the trace of that case, if it ran to its end. Returns whether it came clearly nearer to some goal.
  bool learn(std::string_view choices, double cost);

 private:
  struct Best {
    std::string choices;
    double cost = 0;
    std::unordered_map<uint32_t, Reading> readings;
  };
  using BestPointer = std::shared_ptr<const Best>;

  struct Goal {
    BestPointer best;
    double distance = INFINITY;
    double distance_at_last_gain = INFINITY;
    uint64_t tries = 0;  ///< It counts the children of its best cases since the last gain.
  };

  /// A change of one size alone, whose effect can be extrapolated.
  struct Step {
    BestPointer from;
    size_t position = 0;
    std::optional<uint32_t> goal;
    int number = 0;
    BestPointer to;  ///< It is set once the step has run.
  };

  BestPointer choose_parent(double ceiling);
  Choices grow(const BestPointer& parent, Choices choices, double room, Rng& rng);
  std::optional<uint32_t> choose_goal(const Step& step, Rng& rng) const;
  std::optional<Choices> extrapolate(const Step& step, double ceiling, Rng& rng);

  Probe probe_;
  std::map<uint32_t, Goal> goals_;
  std::optional<Step> step_;
};

}  // namespace warpfuzz
