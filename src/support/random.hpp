#pragma once

#include <cstdint>
#include <string_view>

namespace warpfuzz {

/// This is SplitMix64's finaliser: a bijection in which every input bit reaches every output bit.
constexpr uint64_t scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// Hashes bytes together with a key, such as their address. The result may differ between builds.
inline uint64_t hash_with(uint64_t key, const void* bytes, size_t size) {
  return scramble(scramble(key) + std::hash<std::string_view>{}({static_cast<const char*>(bytes), size}));
}

/// `Random` is SplitMix64. Stored cases hold seeds, so the sequence must not depend on the standard library
/// in use.
class Random {
 public:
  explicit constexpr Random(uint64_t seed) : state_(seed) {}

  constexpr uint64_t next() { return scramble(state_ += 0x9e3779b97f4a7c15); }

  /// Returns a value in [0, bound).
  constexpr uint64_t below(uint64_t bound) {
    return static_cast<uint64_t>((static_cast<__uint128_t>(next()) * bound) >> 64);
  }

 private:
  uint64_t state_;
};

}  // namespace warpfuzz
