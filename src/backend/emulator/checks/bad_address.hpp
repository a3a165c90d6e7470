#pragma once

#include <string>

#include "backend/emulator/execution/access.hpp"

/// `out-of-bounds`, `use-after-free` and `misaligned`.
namespace warpfuzz::checks {

/// A fault that has been met before has been accepted, and an address that poison made is the effect of one.
bool is_new_fault(const emulator::Warp& warp, const emulator::Instruction& in, FindingKind kind);
/// Whether a lane's access is an atomic on the last bytes of an object, and is let through.
bool tolerates_overhang(const emulator::Access& access, uint32_t lane);
/// Works out what is wrong with one lane's address, and reports it. Both end the launch, unless the user has
/// accepted the fault.
void report_bad_address(const emulator::Access& access, uint32_t lane);

/// Reports a pointer that device `free` cannot take.
void report_bad_free(emulator::Warp& warp, const emulator::Instruction& in, uint32_t lane, uint64_t address);

/// Such as "offset 8 of the 400-byte allocation from cudaMalloc". It adds where that was made to the
/// finding's sites.
std::string describe_address(const emulator::Warp& warp, uint64_t address, Finding& finding);

}  // namespace warpfuzz::checks
