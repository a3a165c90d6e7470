#include "cases/sampling.hpp"

#include <algorithm>
#include <bit>

#include "support/random.hpp"

namespace warpfuzz {

uint64_t Rng::next() { return scramble(state_ += 0x9e3779b97f4a7c15); }

uint64_t Rng::below(uint64_t bound) {
  return static_cast<uint64_t>(sample_uniform(*this, 0, Wide{bound} - 1));
}

int64_t Rng::between(int64_t min, int64_t max) {
  return static_cast<int64_t>(sample_uniform(*this, min, max));
}

double Rng::unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }

Wide sample_uniform(Rng& rng, Wide min, Wide max) {
  return min + static_cast<Wide>((static_cast<__uint128_t>(max - min + 1) * rng.next()) >> 64);
}

Wide sample_integer(Rng& rng, Wide min, Wide max) {
  const uint64_t kind = rng.below(10);
  if (kind < 4 || max - min < 8) return sample_uniform(rng, min, max);
  if (kind == 4) {
    const Wide inset = rng.below(3) / 2;
    // The middle of an unsigned type's range is its sign bit.
    if (rng.chance(0.2)) return min + (max - min + 1) / 2 - inset;
    return rng.chance(0.5) ? min + inset : max - inset;
  }
  const Wide origin = simplest_in(min, max);
  const bool upwards = origin == min || (origin != max && rng.chance(0.5));
  const auto room = static_cast<uint64_t>(upwards ? max - origin : origin - min);
  const uint64_t power = uint64_t{1} << rng.below(std::bit_width(room));
  const uint64_t distance = std::min(room, kind < 7   ? rng.below(8)
                                           : kind < 9 ? power + rng.below(3) - 1
                                                      : power + rng.below(power));
  return upwards ? origin + distance : origin - distance;
}

}  // namespace warpfuzz
