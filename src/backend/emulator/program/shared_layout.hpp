#pragma once

#include <map>

#include "backend/emulator/program/kernel.hpp"

namespace warpfuzz::emulator {

/// Gives a kernel's shared variables their addresses as decoding comes to them. Each is aligned as it would
/// be where ptxas puts it, and no better.
class SharedLayout {
 public:
  SharedLayout(Kernel& kernel, const ptx::Module& unit, const ptx::Function& entry);

  /// `owner` tells variables of one name apart: it is their function or their unit.
  uint32_t address_of(const void* owner, const ptx::Variable& variable);
  /// Gives the address of the memory in which cooperative groups keep their large tiles.
  uint32_t reserved_address();

 private:
  uint32_t compact_address(uint32_t packed_offset, const ptx::Variable& variable);

  Kernel& kernel_;
  std::map<std::pair<const void*, std::string_view>, uint32_t> indices_;
  uint32_t gaps_ = 0;
  uint32_t top_ = kCompactSharedBytes;
};

}  // namespace warpfuzz::emulator
