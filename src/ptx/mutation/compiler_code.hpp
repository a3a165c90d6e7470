#pragma once

#include <vector>

#include "ptx/syntax.hpp"

namespace warpfuzz::ptx {

/// Flags the statements that stand for nothing in the source, so that no mistake of the author's could be
/// there. A change to those that turn an index into an address would fault at once and flatter the score; one
/// within a division or a function such as `exp` would often survive, and mean nothing to the reader.
/// `places` has each statement's line in the user's files, or null.
std::vector<bool> find_compilers_code(const Module& unit, const Body& body,
                                      const std::vector<const Location*>& places);

/// Flags the comparisons such as `threadIdx.x == 0`, where another constant would only elect another thread.
std::vector<bool> find_elections(const Body& body);

}  // namespace warpfuzz::ptx
