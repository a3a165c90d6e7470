#pragma once

#include <set>

#include "backend/emulator/program/kernel.hpp"
#include "ptx/cubin.hpp"

namespace warpfuzz::emulator {

/// How many registers the kernels of one fat binary take on a GPU, which only machine code can tell.
class ModuleRegisters {
 public:
  ModuleRegisters(const void* wrapper, int architecture);

  /// Gives the count in the binary's own machine code, or zero if it has none.
  uint32_t built_count(std::string_view kernel) const;
  /// Asks ptxas, which takes time, unless the count is known or can hardly be too high for blocks of that
  /// size.
  void find_count(Kernel& kernel, uint64_t threads);

 private:
  int architecture_;
  ptx::RegisterCounts built_;
  bool is_capped_;
  std::set<const Kernel*> asked_;
};

}  // namespace warpfuzz::emulator
