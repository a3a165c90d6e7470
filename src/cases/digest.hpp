#pragma once

#include <cstddef>
#include <cstdint>

namespace warpfuzz {

/// A running hash of the input that a case has made.
struct Digest {
  uint64_t hash = 0;
  uint64_t parts = 0;  ///< How many draws and blocks of data went into it.

  bool operator==(const Digest&) const = default;
};

/// Extends `hash` by some bytes. Case files store the result, so this function must never change.
uint64_t hash_bytes(uint64_t hash, const char* data, size_t size);

}  // namespace warpfuzz
