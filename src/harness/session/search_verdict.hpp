#pragma once

#include <string>

#include "harness/session/session.hpp"
#include "harness/session/targets.hpp"

/// This file holds what `check` and `fuzz` say of the work that they did not do. No job may be running when
/// it is called.
namespace warpfuzz {

/// Adds an error to a target without findings if most of its cases went unchecked, or none launched a kernel.
void judge_search(Session& session, const std::string& target);

/// Says whether the search is of all the program's correct targets.
bool covers_program(const Targets& targets);

/// Tells the session of the kernels that no case launched. A search of only some targets answers only for the
/// compiled files from which a correct target launched something. A planted defect is not run for coverage,
/// and may borrow one correct kernel of many.
void name_unlaunched_kernels(Session& session, const Targets& targets);

}  // namespace warpfuzz
