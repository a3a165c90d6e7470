#pragma once

#include <string>

#include "common/finding.hpp"

namespace warpfuzz {

/// The `crash` for what a property has thrown. Call it while the exception is being handled.
Finding exception_finding(const std::string& what);

}  // namespace warpfuzz
