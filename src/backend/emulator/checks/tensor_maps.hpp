#pragma once

#include "backend/emulator/execution/access.hpp"

namespace warpfuzz::checks {

/// Reports what a card would trap on or misread, and ends the launch.
[[noreturn]] void report_bad_operand(const emulator::Warp& warp, const emulator::Instruction& in,
                                     uint32_t lane, FindingKind kind, std::string message);
/// A tensor map that the launch has written must have been acquired as it now is, by some thread of the
/// block. `access` is to its last bytes.
void judge_tensor_map(const emulator::Access& access, uint64_t address, const TensorMap& map);

}  // namespace warpfuzz::checks
