#include "backend/emulator/textures/texel_values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/emulator/instructions/float_formats.hpp"
#include "backend/emulator/lanes.hpp"

namespace warpfuzz::emulator {
namespace {

/// A filter aligns the texels of a slice to the largest, and keeps this many bits below that one's last
/// place.
constexpr uint32_t kGuardBits = 4;
/// The sums of two slices are aligned to the next exponent that has these bits set.
constexpr uint32_t kExponentStep = 3;

constexpr FloatFormat kHalf{5, 10};
constexpr FloatFormat kSingle{8, 23};

uint32_t bits_of(const TexelFormat& format) { return 8U * format.channel_bytes; }
bool is_signed(const TexelFormat& format) { return format.kind == ChannelKind::Signed; }
bool is_half(const TexelFormat& format) {
  return format.kind == ChannelKind::Float && format.channel_bytes == 2;
}

int32_t integer_in(uint32_t stored, const TexelFormat& format) {
  const uint32_t unused = 32 - bits_of(format);
  return is_signed(format) ? static_cast<int32_t>(stored << unused) >> unused : static_cast<int32_t>(stored);
}

/// The integer that stands for 1.0.
int32_t one_in(uint32_t bits, bool has_sign) {
  return static_cast<int32_t>(low_bits(has_sign ? bits - 1 : bits));
}

uint32_t normalized(int32_t value, int32_t one) {
  return std::bit_cast<uint32_t>(static_cast<float>(std::max(value, -one)) / static_cast<float>(one));
}

uint32_t widened(uint32_t stored, const TexelFormat& format) {
  return is_half(format) ? std::bit_cast<uint32_t>(widen_half<ptx::Type::F16>(stored)) : stored;
}

/// The sign and the upper part of the payload are kept.
uint32_t half_nan_of(uint32_t single) {
  return (single >> 16 & kHalf.sign_bit()) | (single >> 13 & kHalf.nan());
}

/// Integers are filtered to 16 bits. `sum` is that of the texels times their weights.
uint32_t normalized_sum(int32_t sum, const TexelFormat& format) {
  const int32_t one = one_in(16, is_signed(format));
  if (format.channel_bytes == 2) return normalized((sum + 128) >> 8, one);
  // These stretch 255 * 256 to 65,535, and 127 * 256 to 32,767.
  return normalized(sum + (is_signed(format) ? (sum + (sum >> 12) * 16 + 64) >> 7 : (sum + 128) >> 8), one);
}

/// A sum of weighted significands, whose unit is that of `exponent` less the guard and weight bits.
struct SliceSum {
  int64_t sum = 0;
  uint32_t exponent = 1;
};

SliceSum add_slice(const Taps& taps, const TapValues& stored, uint32_t first, FloatFormat format) {
  const auto field_of = [&](uint32_t tap) {
    return (stored[tap] & format.infinity()) >> format.fraction_bits;
  };
  SliceSum slice;
  for (uint32_t tap = first; tap < first + kTapsPerSlice; ++tap) {
    if (taps[tap].weight != 0) slice.exponent = std::max(slice.exponent, field_of(tap));
  }
  for (uint32_t tap = first; tap < first + kTapsPerSlice; ++tap) {
    if (taps[tap].weight == 0) continue;
    const uint64_t significand = (stored[tap] & low_bits(format.fraction_bits)) |
                                 (field_of(tap) != 0 ? 1U << format.fraction_bits : 0);
    const uint32_t distance = std::min(slice.exponent - std::max(field_of(tap), 1U), 63U);
    const auto term = static_cast<int64_t>((significand << kGuardBits >> distance) * taps[tap].weight);
    slice.sum += (stored[tap] & format.sign_bit()) != 0 ? -term : term;
  }
  return slice;
}

double add_finite(const Taps& taps, const TapValues& stored, FloatFormat format) {
  const std::array slices = {add_slice(taps, stored, 0, format),
                             add_slice(taps, stored, kTapsPerSlice, format)};
  const uint32_t exponent = std::max(slices[0].exponent, slices[1].exponent) | kExponentStep;
  int64_t sum = 0;
  for (const SliceSum& slice : slices)
    sum += slice.sum * (1 << kExponentStep) >> std::min(exponent - slice.exponent, 63U);
  const auto below_one = static_cast<int>(low_bits(format.exponent_bits - 1) + format.fraction_bits +
                                          kGuardBits + kWeightBits + kExponentStep);
  return std::ldexp(static_cast<double>(sum), static_cast<int>(exponent) - below_one);
}

/// The result has the texels' own precision. Single-precision subnormals count as zero.
uint32_t blend_floats(const Taps& taps, TapValues stored, const TexelFormat& texel) {
  const FloatFormat format = is_half(texel) ? kHalf : kSingle;
  const auto flushed = [&](uint32_t bits) { return is_half(texel) ? bits : format.flushed(bits); };
  double not_finite = 0;
  bool all_are_minus_zero = true;
  for (uint32_t tap = 0; tap < kMaxTaps; ++tap) {
    if (!taps[tap].is_read) continue;
    stored[tap] = flushed(stored[tap]);
    all_are_minus_zero &= stored[tap] == format.sign_bit();
    if ((stored[tap] & format.infinity()) == format.infinity()) not_finite += widen(stored[tap], format);
  }
  if (not_finite != 0) return narrow(not_finite, format);
  if (all_are_minus_zero) return format.sign_bit();
  return flushed(narrow(add_finite(taps, stored, format), format, Rounding::NearestAway));
}

}  // namespace

bool converts_texels(const Texture& texture) {
  return texture.sampler.filters || texture.sampler.normalizes_values || is_half(texture.image.format);
}

uint32_t stored_border(const Texture& texture, uint32_t channel) {
  const TexelFormat& format = texture.image.format;
  const uint32_t given = texture.sampler.border[channel];
  const auto colour = std::bit_cast<float>(given);
  if (is_half(format))
    return std::isnan(colour) ? half_nan_of(given) : narrow(colour, kHalf, Rounding::TowardZero);
  if (!texture.sampler.normalizes_values) return given & low_bits(bits_of(format));
  const double clamped = std::isnan(colour) ? 0 : std::clamp<double>(colour, is_signed(format) ? -1 : 0, 1);
  // The magnitude is cut off four bits below a step of the format. Then halves round toward zero.
  const double one = one_in(bits_of(format), is_signed(format));
  const double steps = 16 * (one + 1);
  const double magnitude = std::ceil(std::floor(std::abs(clamped) * steps) / steps * one - 0.5);
  return static_cast<int32_t>(std::copysign(magnitude, clamped)) & low_bits(bits_of(format));
}

uint32_t unfiltered_value(const Texture& texture, uint32_t stored) {
  const TexelFormat& format = texture.image.format;
  if (format.kind == ChannelKind::Float) return widened(stored, format);
  const int32_t value = integer_in(stored, format);
  return texture.sampler.normalizes_values ? normalized(value, one_in(bits_of(format), is_signed(format)))
                                           : value;
}

uint32_t gathered_value(const Texture& texture, uint32_t stored) {
  const bool gives_floats =
      texture.sampler.normalizes_values || texture.image.format.kind == ChannelKind::Float;
  return gives_floats ? filtered_value(texture, {whole_tap(kInBorder)}, {stored})
                      : unfiltered_value(texture, stored);
}

uint32_t filtered_value(const Texture& texture, const Taps& taps, const TapValues& stored) {
  const TexelFormat& format = texture.image.format;
  if (format.kind == ChannelKind::Float) return widened(blend_floats(taps, stored, format), format);
  int32_t sum = 0;
  for (uint32_t tap = 0; tap < kMaxTaps; ++tap) sum += integer_in(stored[tap], format) * taps[tap].weight;
  return normalized_sum(sum, format);
}

}  // namespace warpfuzz::emulator
