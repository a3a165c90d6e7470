#pragma once

#include <span>
#include <string_view>

#include "backend/emulator/execution/access.hpp"

/// `uninitialized-read`. Unset bytes may be copied anywhere in silence. They are reported when they decide a
/// branch or an address, or when something computed from them is stored to global memory.
namespace warpfuzz::checks {

void load_unset_bytes(const emulator::Access& access, std::span<const emulator::Operand> values);
/// Does so for a part of each lane's bytes, and leaves `result` alone where that part is set.
void load_unset_channel(const emulator::Access& access, const emulator::Operand& result, uint32_t offset,
                        uint32_t bytes, bool is_converted);
/// The bytes count as set already, and this makes unset those that were stored so.
void store_unset_bytes(const emulator::Access& access, std::span<const emulator::Operand> values);
/// For an atomic instruction, whose lanes outside `stored` left memory alone.
void update_unset_bytes(const emulator::Access& access, emulator::LaneMask stored);

/// `effect` completes "a value that ... ", such as "decides a branch".
void report_unset(const emulator::Warp& warp, const emulator::Instruction& use, uint32_t lane,
                  const emulator::Shadow& value, std::string_view effect);

/// Makes a register hold what a dropped load gives: it is unset, and using it is no finding.
void mark_as_poison(emulator::Warp& warp, const emulator::Operand& result, emulator::LaneMask lanes);
/// Gives the state of up to 8 bytes of the access's page.
emulator::Shadow unset_state_of(const emulator::Access& access, uint32_t offset, uint32_t bytes);
/// Follows the unset bytes of a bulk copy, or with `combines` of a reduction.
void copy_unset_bytes(const emulator::Access& source, uint32_t from, const emulator::Access& destination,
                      uint32_t to, uint32_t bytes, bool combines);
/// Makes poison of what one lane of a copy has stored.
void copy_poison(const emulator::Access& destination, uint32_t lane);

}  // namespace warpfuzz::checks
