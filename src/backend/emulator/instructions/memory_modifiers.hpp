#pragma once

#include "backend/emulator/program/decoder.hpp"

/// What all the instructions that touch memory have in common.
namespace warpfuzz::emulator {

/// The state space, ordering and scope. Cache hints are taken and ignored, a cache policy operand at `policy`
/// too.
MemoryUse take_memory_use(Decoder& decoder, size_t policy);
std::optional<Scope> take_scope(Decoder& decoder);

/// Emits an access at the address in operand `position`, after a fence if it releases. `values` follow the
/// address.
IrInstruction& emit_access(Decoder& decoder, Handler handler, MemoryUse use, size_t position,
                           std::vector<Operand> results, std::vector<Operand> values);

}  // namespace warpfuzz::emulator
