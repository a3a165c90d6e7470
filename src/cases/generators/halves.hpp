#pragma once

#include <cstdint>

#include "warpfuzz/case.hpp"
#include "warpfuzz/detail/halves.hpp"

/// 16-bit floats are drawn as floats and then rounded.
namespace warpfuzz {

/// Returns the options with bounds that `format` holds exactly, so that rounding cannot cross them.
FloatOptions narrowed(FloatOptions options, detail::HalfFormat format);

/// Rounds to the nearest value of `format`. A finite `value` must not exceed the format's largest.
float round_to_half(float value, detail::HalfFormat format);

/// Returns the bits of `value`, which `format` must hold exactly.
uint16_t encode_half(float value, detail::HalfFormat format);

}  // namespace warpfuzz
