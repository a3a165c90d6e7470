#pragma once

#include <string>

#include "drivers/session.hpp"

namespace warpfuzz {

/// For a target that a search has found nothing in: adds an error if no case launched a kernel, and warns if
/// most cases were rejected. No job may be running.
void flag_idle_search(Session& session, const std::string& target);

}  // namespace warpfuzz
