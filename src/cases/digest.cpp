#include "cases/digest.hpp"

#include <bit>
#include <cstring>

#include "support/random.hpp"

namespace warpfuzz {

uint64_t hash_bytes(uint64_t hash, const char* data, size_t size) {
  const auto mix = [&](uint64_t word) { hash = (std::rotl(hash, 29) ^ word) * 0x9e3779b97f4a7c15; };
  mix(size);
  for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
    uint64_t word = 0;
    if (size - done >= sizeof word) {
      std::memcpy(&word, data + done, sizeof word);
    } else {
      std::memcpy(&word, data + done, size - done);
    }
    mix(word);
  }
  return scramble(hash);
}

}  // namespace warpfuzz
