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
  /// `best` is the simplest failing case so far. None at the end of a round.
  std::optional<Script> next(const Choices& best);

  /// The first round leaves out the smallest pieces, lest data that cannot shrink starve the other passes.
  bool has_left_work() const { return has_left_work_; }
  void start_round();

 private:
  enum class Stage : uint8_t { Start, Structure, LooseStructure, Runs, SingleValues, Done };

  /// Edits a copy of the best case into its next candidate. False once it has no more.
  using Sweep = std::function<bool(Choices&)>;

  bool plan(const Choices& best);
  void choose_level(const Choices& best);
  void plan_structure(const Choices& best, const AxisGroups& groups);
  void plan_axis(const Choices& best, const AxisGroup& group);
  void plan_values(const Choices& best);

  Stage stage_ = Stage::Start;
  int level_ = 1;  ///< A sweep cuts what it goes over into 2^level pieces.
  bool is_first_round_ = true;
  bool has_left_work_ = false;
  int64_t longest_ = 0;       ///< Of what the planned sweeps go over.
  uint64_t planned_for_ = 0;  ///< The fingerprint of the literals at that time.
  std::deque<Sweep> sweeps_;
};

}  // namespace warpfuzz
