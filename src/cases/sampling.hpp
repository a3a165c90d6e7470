#pragma once

#include "cases/choice.hpp"
#include "warpfuzz/case.hpp"

/// Stored cases hold seeds that these functions and `Rng` expand, so their output must never change.
namespace warpfuzz {

/// A fresh value in [min, max] that favours the ends, the middle, small values and powers of two with their
/// neighbours.
Wide sample_integer(Rng& rng, Wide min, Wide max);
Wide sample_uniform(Rng& rng, Wide min, Wide max);

}  // namespace warpfuzz
