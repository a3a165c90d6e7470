#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace oracles::plot {

using Bytes = std::span<const uint8_t>;

/// One block of ChaCha8 keystream, in the original layout. The key has 16 or 32 bytes.
std::array<uint8_t, 64> chacha8(Bytes key, const std::array<uint8_t, 8>& iv, uint64_t counter);

// BLAKE3's three modes. Each fills `out`, however long it is.

void blake3(Bytes input, std::span<uint8_t> out);
void blake3_keyed(std::span<const uint8_t, 32> key, Bytes input, std::span<uint8_t> out);
void blake3_derive_key(Bytes context, Bytes material, std::span<uint8_t> out);

}  // namespace oracles::plot
