#pragma once

#include "backend/emulator/execution/access.hpp"

/// Carries the marks of `index-overflow` through memory, and so through calls, for the length of a launch.
/// Within a thread's stack it carries `Shadow::terms` too, since -G keeps every variable there.
namespace warpfuzz::checks {

void store_marks(const emulator::Access& access, std::span<const emulator::Operand> values);
void load_marks(const emulator::Access& access, std::span<const emulator::Operand> values);
/// Copies the marks within one lane's stack.
void pass_marks(emulator::Warp& warp, uint32_t lane, uint32_t to, uint32_t from, uint32_t size);

}  // namespace warpfuzz::checks
