#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cases/script.hpp"

namespace warpfuzz {

/// Turns a copy of a case into a candidate. Edits are lazy since most are never tried.
using Edit = std::function<void(Script&)>;

/// Adds the edits of one kind that start at the choice at `position`, the boldest first.
using ShrinkPass = void (*)(const Choices& choices, size_t position, std::vector<Edit>& edits);

/// The cheap passes that gain most come first.
std::span<const ShrinkPass> shrink_passes();

}  // namespace warpfuzz
