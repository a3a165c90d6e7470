#include "backend/emulator/textures/taps.hpp"

#include <algorithm>
#include <cmath>

#include "backend/emulator/instructions/float_formats.hpp"

namespace warpfuzz::emulator {
namespace {

/// Positions count in halves of a weight's unit, which is enough both to round them and to cut them off.
constexpr uint32_t kPositionBits = kWeightBits + 1;
constexpr int64_t kOutside = -1;

/// A lookup along one axis of the image.
struct Axis {
  int64_t size = 1;
  AddressMode mode = AddressMode::Clamp;
  int64_t position = 1 << (kPositionBits - 1);

  /// The distance from the middle of texel 0, in units of weight.
  int64_t from_first_centre() const { return ((position + 1) >> 1) - kFullWeight / 2; }

  int64_t texel_at(int64_t index) const {
    if (index >= 0 && index < size) return index;
    if (mode == AddressMode::Border) return kOutside;
    if (mode == AddressMode::Clamp) return index < 0 ? 0 : size - 1;
    const int64_t period = mode == AddressMode::Wrap ? size : 2 * size;
    const int64_t phase = (index % period + period) % period;
    return phase < size ? phase : period - 1 - phase;
  }
};

/// A lookup within one layer or face, which is the image's `slice`.
struct Lookup {
  std::array<Axis, 3> axes;
  uint64_t slice = 0;
};

/// A normalised coordinate is cut off after this many bits, before it is scaled. Large images get more. The
/// first step in depth is known only to lie between 2,177 and 2,303.
uint32_t fraction_bits_for(const Image& image, uint32_t axis) {
  const uint64_t across = axis == 2 ? 1 : std::max(image.width, image.height);
  const uint64_t deep = image.geometry == Geometry::Plain3D ? image.depth : 1;
  return across > 65536 || deep > 16384 ? 23 : across > 8192 || deep > 2240 ? 22 : 21;
}

Axis axis_at(float coordinate, uint64_t size, AddressMode mode, bool is_normalized, uint32_t fraction_bits) {
  // Every float from here on is an even number that lies outside any image.
  constexpr double kFar = 0x1p25;
  const double value =
      std::isnan(coordinate) ? 0 : std::clamp<double>(flush_subnormal(coordinate), -kFar, kFar);
  const auto fixed = [&](uint32_t bits) { return static_cast<int64_t>(std::floor(value * (1 << bits))); };
  const auto texels = static_cast<int64_t>(size);
  const bool repeats = mode == AddressMode::Wrap || mode == AddressMode::Mirror;
  if (!is_normalized) return {texels, repeats ? AddressMode::Clamp : mode, fixed(kPositionBits)};
  const int64_t two = int64_t{2} << fraction_bits;
  const int64_t reduced =
      repeats ? fixed(fraction_bits) & (two - 1) : std::clamp(fixed(fraction_bits), -two, two);
  return {texels, mode, (reduced * texels) >> (fraction_bits - kPositionBits)};
}

/// Turns a direction into normalised coordinates on the face that it points at, and gives that face.
uint32_t project_onto_cube(std::array<float, 3>& direction) {
  const auto [x, y, z] = direction;
  const float longest = std::max({std::abs(x), std::abs(y), std::abs(z)});
  const uint32_t axis = std::abs(z) == longest ? 2 : std::abs(y) == longest ? 1 : 0;
  const uint32_t face = 2 * axis + (direction[axis] < 0 ? 1 : 0);
  const std::array<float, kCubeFaces> across = {-z, z, x, x, x, -x};
  const std::array<float, kCubeFaces> down = {-y, -y, z, -z, -y, -y};
  // Cutting the quotient off first keeps the sum from being rounded up.
  const auto on_face = [&](float part) { return std::floor(part / longest * 0x1p23F) * 0x1p-24F + 0.5F; };
  direction = {on_face(across[face]), on_face(down[face])};
  return face;
}

Lookup lookup_at(const Texture& texture, SamplePoint point) {
  const Image& image = texture.image;
  const bool is_cube = image.geometry == Geometry::Cubemap || image.geometry == Geometry::LayeredCubemap;
  const uint32_t faces = is_cube ? kCubeFaces : 1;
  Lookup lookup{.slice = std::min<uint64_t>(point.layer, image.depth / faces - 1) * faces};
  if (is_cube) lookup.slice += project_onto_cube(point.coordinates);
  // A plain 1-D image is a 2-D one of a single row, so a border above that row blends into it.
  const uint32_t count = image.geometry == Geometry::Plain3D     ? 3
                         : image.geometry == Geometry::Layered1D ? 1
                                                                 : 2;
  const std::array sizes = {image.width, image.height, image.depth};
  for (uint32_t i = 0; i < count; ++i) {
    lookup.axes[i] =
        axis_at(point.coordinates[i], sizes[i], texture.sampler.modes[i],
                is_cube || texture.sampler.has_normalized_coordinates, fraction_bits_for(image, i));
  }
  return lookup;
}

/// Gives the texel at one corner of the cell that starts at the indices `first`.
DeviceAddress address_of_corner(const Image& image, const Lookup& lookup, std::array<int64_t, 3> first,
                                uint32_t corner) {
  for (uint32_t i = 0; i < first.size(); ++i)
    first[i] = lookup.axes[i].texel_at(first[i] + (corner >> i & 1));
  const auto [x, y, z] = first;
  if (x == kOutside || y == kOutside || z == kOutside) return kInBorder;
  return image.row(y, lookup.slice + z) + x * image.format.bytes();
}

uint32_t share_of(uint32_t weight, uint32_t fraction) {
  return (weight * fraction + kFullWeight / 2) >> kWeightBits;
}

/// The weight is split along z, then x, then y, and each split is rounded so that nothing is lost.
std::array<uint32_t, kMaxTaps> weights_at(std::array<uint32_t, 3> fractions) {
  const auto [x, y, z] = fractions;
  std::array<uint32_t, kMaxTaps> weights{};
  for (const uint32_t first : {0U, kTapsPerSlice}) {
    const uint32_t slice = first == 0 ? kFullWeight - z : z;
    const uint32_t right = share_of(slice, x);
    const uint32_t left = slice - right;
    weights[first] = share_of(left, kFullWeight - y);
    weights[first + 2] = left - weights[first];
    weights[first + 3] = share_of(right, y);
    weights[first + 1] = right - weights[first + 3];
  }
  return weights;
}

}  // namespace

Taps taps_of_sample(const Texture& texture, const SamplePoint& point) {
  const Lookup lookup = lookup_at(texture, point);
  std::array<int64_t, 3> first{};
  std::array<uint32_t, 3> fractions{};
  uint32_t spanned_axes = 0;
  for (uint32_t i = 0; i < first.size(); ++i) {
    const Axis& axis = lookup.axes[i];
    int64_t offset =
        texture.sampler.filters ? axis.from_first_centre() : axis.position >> kPositionBits << kWeightBits;
    if (axis.mode == AddressMode::Clamp)
      offset = std::clamp<int64_t>(offset, 0, (axis.size - 1) * kFullWeight);
    first[i] = offset >> kWeightBits;
    fractions[i] = offset & (kFullWeight - 1);
    spanned_axes |= fractions[i] != 0 ? 1U << i : 0;
  }
  const std::array<uint32_t, kMaxTaps> weights = weights_at(fractions);
  Taps taps;
  for (uint32_t corner = 0; corner < kMaxTaps; ++corner) {
    if ((corner & ~spanned_axes) == 0)
      taps[corner] = {address_of_corner(texture.image, lookup, first, corner),
                      static_cast<uint16_t>(weights[corner]), true};
  }
  return taps;
}

Taps taps_of_gather(const Texture& texture, const SamplePoint& point) {
  constexpr std::array<uint32_t, kTapsPerSlice> kCorners = {2, 3, 1, 0};
  const Lookup lookup = lookup_at(texture, point);
  const std::array<int64_t, 3> first = {lookup.axes[0].from_first_centre() >> kWeightBits,
                                        lookup.axes[1].from_first_centre() >> kWeightBits, 0};
  Taps taps;
  for (uint32_t i = 0; i < kTapsPerSlice; ++i)
    taps[i] = whole_tap(address_of_corner(texture.image, lookup, first, kCorners[i]));
  return taps;
}

}  // namespace warpfuzz::emulator
