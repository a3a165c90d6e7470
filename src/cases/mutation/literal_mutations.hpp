#pragma once

#include "cases/choice.hpp"
#include "warpfuzz/case.hpp"

namespace warpfuzz {

/// Changes the literal at `position` a little: a value, a bit, an entry more, or some rows or columns fewer.
/// A matrix never grows in shape, so it stays within what its user gave.
void vary_literal(Choices& choices, size_t position, Rng& rng);

/// Cuts the literal matrices down to a random part that is quick to run and fits in a trace. The right factor
/// of a product keeps the rows that the left one still uses.
void crop_literals(Choices& choices, Rng& rng);

}  // namespace warpfuzz
