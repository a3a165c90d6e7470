#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/session/session.hpp"

namespace warpfuzz {

/// Runs a target on a user's files, first with the simplest other draws and then with random ones, until a
/// case fails. Without a number of `cases` it runs up to 100, and after the third only for 10 seconds. It
/// saves the failing case, or else the first, and returns its path if there is one. Throws a `Refusal` if a
/// file cannot be read.
std::optional<std::string> replay_inputs(Session& session, const std::string& target,
                                         const std::vector<std::string>& inputs,
                                         std::optional<uint64_t> cases);

}  // namespace warpfuzz
