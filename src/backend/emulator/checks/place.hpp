#pragma once

#include <cstdint>

namespace warpfuzz::emulator {
struct Frame;
struct Instruction;
struct MemorySite;
}  // namespace warpfuzz::emulator

namespace warpfuzz::checks {

/// Stands for the user's source lines that lead to an instruction, and costs far less than a `Site` does.
/// The copies of an unrolled line have one place; two calls of one helper have two.
struct Place {
  uint64_t hash = 0;
  /// If this is false, no line of the user's leads there, and the hash is of the library's lines.
  bool is_users = false;

  /// A place for both, in this order.
  Place with(const Place& other) const;
};

Place place_of(const emulator::MemorySite& site);
/// Gives the place of an instruction in a function that `frame` or one of its callers is running.
Place place_of(const emulator::Instruction& in, const emulator::Frame* frame);

/// Gives the place of a value that `origin` made and `use` now uses. If the function that made it has
/// returned, its caller is no longer known, and the use tells such values apart.
Place place_of(const emulator::Instruction& origin, const emulator::Instruction& use,
               const emulator::Frame* frame);

/// The innermost of `frame` and its callers that runs the instruction's function, or null.
const emulator::Frame* frame_running(const emulator::Instruction& in, const emulator::Frame* frame);

}  // namespace warpfuzz::checks
