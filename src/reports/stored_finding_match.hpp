#pragma once

#include <cstdint>

#include "model/finding.hpp"
#include "reports/source_lines.hpp"

/// Version 0.1 stored a finding's blamed line as its signature, which several bugs may share. It also stored
/// the kernel and the stacks, with the numbers but not the text of their lines.
namespace warpfuzz {

enum class Likeness : uint8_t {
  None,
  Possible,  ///< It may be that bug after an edit, or the stored finding does not say enough.
  Certain,
};

/// Says whether two findings with one blamed line are in the same kernel, and reach it through the same
/// functions.
bool have_same_callers(const Finding& stored, const Finding& now);

/// Says how sure it is that two findings with one blamed line are the same bug.
Likeness likeness_of(const Finding& stored, const Finding& now, SourceLines& sources);

}  // namespace warpfuzz
