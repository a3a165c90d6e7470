#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>

#include "cases/literals/cuts.hpp"
#include "cases/script.hpp"

namespace warpfuzz {

/// Proposes variants of a case with smaller literal matrices: it drops rows, columns and entries, compacts
/// what is left, and then simplifies values. A run costs in proportion to the data, so it starts with halves,
/// and turns to smaller pieces only when no larger one can go. Unlike a `ShrinkPass` it does not start again
/// after each gain.
class LiteralShrinker {
 public:
  /// Returns the next candidate, or nothing at the end of a round. `best` is the simplest failing case so
  /// far.
  std::optional<Script> next(const Choices& best);

  /// Whether another round has more to try. The first round leaves out the smallest pieces, so that data that
  /// cannot shrink does not take all the time from the other passes.
  bool has_left_work() const { return has_left_work_; }
  void start_round();

 private:
  enum class Stage : uint8_t { Start, Structure, LooseStructure, Runs, SingleValues, Done };

  /// A sweep edits a copy of the best case into its next candidate. It returns false once it has no more.
  using Sweep = std::function<bool(Choices&)>;

  bool plan(const Choices& best);
  void choose_level(const Choices& best);
  void plan_structure(const Choices& best, const AxisGroups& groups);
  void plan_axis(const Choices& best, const AxisGroup& group);
  void plan_values(const Choices& best);

  Stage stage_ = Stage::Start;
  int level_ = 1;  ///< A sweep cuts its rows, columns or values into 2^level pieces.
  bool is_first_round_ = true;
  bool has_left_work_ = false;
  int64_t longest_ = 0;       ///< The greatest length that a planned sweep cuts.
  uint64_t planned_for_ = 0;  ///< The fingerprint that the literals had when the sweeps were planned.
  std::deque<Sweep> sweeps_;
};

}  // namespace warpfuzz
