#pragma once

#include <cstdint>

#include "warpfuzz/case.hpp"
#include "warpfuzz/detail/halves.hpp"

/// 16-bit floats are drawn as floats and then rounded.
namespace warpfuzz {

/// The same options with bounds that `format` holds exactly, so that rounding cannot cross them.
FloatOptions narrowed(FloatOptions options, detail::HalfFormat format);

/// The nearest value of `format`. A finite `value` is no larger than its largest.
float round_to_half(float value, detail::HalfFormat format);

/// `value` is one that `format` holds.
uint16_t encode_half(float value, detail::HalfFormat format);

}  // namespace warpfuzz
