#pragma once

#include "backend/emulator/execution/warp.hpp"

/// Warp-wide operations with a member mask. Input 0 of each is the value that a lane contributes, and input 1
/// is the mask. A lane goes on once every live lane in its mask has come to the same kind of operation with
/// the same mask, though not necessarily to the same instruction.
namespace warpfuzz::emulator {

/// What the lanes that met have brought.
struct Meeting {
  LaneMask lanes = 0;
  const std::byte* values = nullptr;  ///< Laid out like a register of input 0's type. It may be a result too.
  LaneMask truth = 0;                 ///< Instead of `values`, for a predicate.
  LaneMask marked = 0;                ///< The lanes whose `shadows` are not clean.
  const Shadow* shadows = nullptr;

  template <class T>
  const Stored<T>* values_as() const {
    return reinterpret_cast<const Stored<T>*>(values);
  }
};

/// Writes the results for `lanes`, which are all at `in`, and their shadow state. `Instruction::immediate`
/// holds it, and together with `Instruction::mode` tells the kind of operation.
using Conclusion = void (*)(Warp& warp, const Instruction& in, LaneMask lanes, const Meeting& meeting);

/// The handler of every collective.
Handler collective_handler();

/// Concludes every collective that no longer waits for anyone.
void release_collectives(Warp& warp);

}  // namespace warpfuzz::emulator
