#pragma once

#include <vector>

#include "cases/shrinking/passes.hpp"

namespace warpfuzz {

/// The `ShrinkPass` for a literal number: it tries the smallest values, then drops and clears runs of bits.
/// The numbers of one span lose the same run first, since a failure often needs them to be related.
void shrink_literal_number(const Choices& choices, size_t position, std::vector<Edit>& edits);

}  // namespace warpfuzz
