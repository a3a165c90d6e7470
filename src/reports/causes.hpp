#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "reports/source_lines.hpp"

namespace warpfuzz {

/// How far a finding stands on its own among those of its case, the furthest first.
enum class Standing : uint8_t {
  First,    ///< Nothing went wrong before it, but for other views of the same mistake.
  Later,    ///< Something went wrong before it, elsewhere.
  Symptom,  ///< A wrong result or a crash that any earlier finding could explain.
  Echo,     ///< An earlier finding of another kind names the same line.
};

struct Relation {
  Standing standing = Standing::First;
  size_t cause = 0;  ///< The earliest finding that it goes with; its own position if there is none.
};

/// One for each finding of a case, in the order that they were reported.
std::vector<Relation> relate(std::span<const Finding> findings);

/// The signature, except for a hang that the instruction budget ended: its line is chance.
std::string identity_of(const Finding& finding, SourceLines& sources);

/// Equal for the two sides of one race, whichever is blamed. Empty for other kinds of finding.
std::string sides_of(const Finding& finding);

/// Whether one fix would most likely cure both findings, although their signatures differ. Either they lack
/// one barrier, or one kernel has reached one faulty line of a helper through two different calls.
bool have_one_cause(const Finding& first, const Finding& other);
/// Whether `have_one_cause` can hold with this finding as its first.
bool may_explain_others(const Finding& finding);

bool is_race(FindingKind kind);

/// Whether it takes a timeout or a whole instruction budget to show.
bool is_slow_hang(const Finding& finding);

}  // namespace warpfuzz
