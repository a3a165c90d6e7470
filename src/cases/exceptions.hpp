#pragma once

#include <string>

#include "model/finding.hpp"

namespace warpfuzz {

/// Makes the `crash` finding for an exception that a property has thrown. Call it while the exception is
/// being handled. `thrown_at` holds the return addresses of the `throw`, which the caller resolves.
Finding exception_finding(const std::string& what, std::vector<uintptr_t> thrown_at);

}  // namespace warpfuzz
