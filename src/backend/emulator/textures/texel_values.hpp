#pragma once

#include <array>
#include <cstdint>

#include "backend/emulator/textures/taps.hpp"

/// How stored texels become a lookup's results, one channel at a time. A stored value is extended with zeros.
namespace warpfuzz::emulator {

using TapValues = std::array<uint32_t, kMaxTaps>;

/// Whether a result is computed from the stored bits, and not just a copy of them.
bool converts_texels(const Texture& texture);
/// The border colour, as a texel would store it.
uint32_t stored_border(const Texture& texture, uint32_t channel);

uint32_t unfiltered_value(const Texture& texture, uint32_t stored);
uint32_t gathered_value(const Texture& texture, uint32_t stored);
uint32_t filtered_value(const Texture& texture, const Taps& taps, const TapValues& stored);

}  // namespace warpfuzz::emulator
