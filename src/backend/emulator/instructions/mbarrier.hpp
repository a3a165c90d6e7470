#pragma once

#include "backend/emulator/checks/async_hooks.hpp"
#include "backend/emulator/program/decoder.hpp"

/// `mbarrier` objects, which asynchronous copies can signal too.
namespace warpfuzz::emulator {

/// This is `cp.async.mbarrier.arrive`, once its first three parts are taken.
void decode_arrival_of_copies(Decoder& decoder);
/// The mbarrier of operand `position` gets the bytes that this statement's `st.async` or `red.async` has
/// stored.
void emit_delivery(Decoder& decoder, size_t position, ptx::Space space, uint32_t bytes);
/// The same at once, for a bulk copy. It gives the phase that the bytes belong to.
hooks::Completion deliver_bytes(Warp& warp, const Instruction& in, uint32_t lane, uint64_t address,
                                uint32_t bytes);

}  // namespace warpfuzz::emulator
