#pragma once

#include "backend/emulator/instructions/float_formats.hpp"
#include "backend/emulator/program/instruction.hpp"

namespace warpfuzz::emulator {

enum ConversionFlag : uint8_t { ToWhole = 1, Flushes = 2, Saturates = 4, Rectifies = 8, StaysFinite = 16 };

/// `Instruction::mode` of a `cvt`.
struct Conversion {
  ptx::Type to;
  ptx::Type from;
  Rounding rounding;
  uint8_t flags;

  bool has(ConversionFlag flag) const { return (flags & flag) != 0; }
};

/// Null unless the form is one of the common ones that have vector code.
Handler vector_converter(const Conversion& how);

}  // namespace warpfuzz::emulator
