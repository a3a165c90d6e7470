#pragma once

#include "backend/emulator/program/decoder.hpp"

/// The operations of `atom` and `red`, which bulk copies can apply too.
namespace warpfuzz::emulator {

enum class AtomicOperation : uint8_t {
  Add,
  Exchange,
  CompareAndSwap,
  And,
  Or,
  Xor,
  Increment,
  Decrement,
  Minimum,
  Maximum
};

AtomicOperation take_atomic_operation(Decoder& decoder);

/// Combines some elements with as many `given` ones.
using Reducer = void (*)(std::byte* elements, const std::byte* given, uint32_t bytes, bool is_global);
/// It gives null if there is no such operation on that type. Whatever PTX says, a card's bulk sums keep
/// subnormals, unless a tensor's type `flushes` them.
Reducer reducer_for(AtomicOperation operation, ptx::Type type, bool flushes = false);

}  // namespace warpfuzz::emulator
