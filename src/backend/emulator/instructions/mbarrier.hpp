#pragma once

#include "backend/emulator/program/decoder.hpp"

/// `mbarrier` objects, which asynchronous copies can signal too.
namespace warpfuzz::emulator {

inline constexpr uint8_t kMbarrierBytes = 8;

enum BarrierUpdate : uint8_t { Initialise, Arrive, ArriveAndDrop, Signal, ExpectBytes, DeliverBytes };

MemoryUse take_barrier_use(Decoder& decoder);
/// Updates the object whose address is operand `address`. `update` is a `BarrierUpdate`.
void emit_arrival(Decoder& decoder, MemoryUse use, uint32_t update, size_t address,
                  std::vector<Operand> results, Operand count);

}  // namespace warpfuzz::emulator
