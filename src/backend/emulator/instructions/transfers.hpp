#pragma once

#include "backend/emulator/execution/access.hpp"
#include "ptx/types.hpp"

/// Moving values between memory and registers, as `ld` and `st` do.
namespace warpfuzz::emulator {

/// The results of a load, and the inputs of a store after its address, are the elements of one vector.
Handler load_handler(ptx::Type type, size_t elements);
Handler store_handler(ptx::Type type, size_t elements);

/// These do the same for an access that the caller has set up. It moves one register, or else four words.
void load_registers(Access& access);
void store_registers(Access& access);

/// `pick.operator()<T>()` for the type of an element in memory. Only values narrower than a register need
/// their sign.
template <class Pick>
Handler for_element(ptx::Type type, bool extends_sign, Pick pick) {
  switch (ptx::size_of(type)) {
    case 1: return extends_sign ? pick.template operator()<int8_t>() : pick.template operator()<uint8_t>();
    case 2: return extends_sign ? pick.template operator()<int16_t>() : pick.template operator()<uint16_t>();
    case 4: return pick.template operator()<uint32_t>();
    case 8: return pick.template operator()<uint64_t>();
    default: return nullptr;
  }
}

/// `pick.operator()<Count>()` for the number of elements in a vector of `T`.
template <class T, class Pick>
Handler for_count(size_t elements, Pick pick) {
  switch (elements) {
    case 1: return pick.template operator()<1>();
    case 2: return pick.template operator()<2>();
    case 4: return pick.template operator()<4>();
    default: return pick.template operator()<std::min<size_t>(8, kWidestAccess / sizeof(T))>();
  }
}

}  // namespace warpfuzz::emulator
