#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "reports/source_lines.hpp"

namespace warpfuzz {

/// `Standing` says how far a finding stands on its own among those of its case, the furthest first.
enum class Standing : uint8_t {
  First,    ///< Nothing went wrong before it, but for other views of the same mistake.
  Later,    ///< Something went wrong before it, elsewhere.
  Symptom,  ///< It is a wrong result or a crash that any earlier finding could explain.
  Echo,     ///< An earlier finding of another kind names the same line.
};

struct Relation {
  Standing standing = Standing::First;
  /// This is the earliest finding that it goes with; its own position if there is none.
  size_t cause = 0;
};

/// Returns a relation for each finding of a case, in the order that they were reported.
std::vector<Relation> relate(std::span<const Finding> findings);

/// Returns the signature, except for a hang that the instruction budget ended: its line is chance.
std::string identity_of(const Finding& finding, SourceLines& sources);

/// Equal for the two sides of one race, whichever is blamed. The result is empty for other kinds of finding.
std::string sides_of(const Finding& finding);

/// Says whether one fix would most likely cure both findings, although their signatures differ. Either they
/// lack one barrier, or one kernel has reached one faulty line of a helper through two different calls.
bool have_one_cause(const Finding& first, const Finding& other);
/// Says whether `have_one_cause` can hold with this finding as its first.
bool may_explain_others(const Finding& finding);

bool is_race(FindingKind kind);

/// Says whether it takes a timeout or a whole instruction budget to show.
bool is_slow_hang(const Finding& finding);

}  // namespace warpfuzz
