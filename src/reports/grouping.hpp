#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "reports/causes.hpp"

namespace warpfuzz {

/// A `Mark` holds what grouping needs to know of one finding of a case.
struct Mark {
  std::string identity;
  std::string sides;
  Relation relation;
};

std::vector<Mark> marks_of(std::span<const Finding> findings, SourceLines& sources);

/// `Group` holds the cases that show one bug. They are numbered as they were given.
struct Group {
  std::string identity;
  /// This is the best standing that the bug has in any case. Anything but `First` makes the group a suspect:
  /// it may be no more than the effect of another.
  Standing standing = Standing::First;
  std::vector<size_t> cases;
};

/// Groups the cases of one target. Every case with a finding is in a group that stands first. The result does
/// not depend on the order of the cases.
std::vector<Group> group_cases(std::span<const std::vector<Mark>* const> cases);

}  // namespace warpfuzz
