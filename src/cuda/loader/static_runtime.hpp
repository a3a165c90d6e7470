#pragma once

#include <cstdint>

#include "cuda/loader/elf_file.hpp"

/// The auditor includes this, so it uses no C++ library.
namespace warpfuzz::run {

/// `StaticRuntime` is the copy of NVIDIA's runtime that was linked into a file, as far as the file's symbols
/// show it. Its functions are hidden from the dynamic loader, but are still named in `.symtab`.
class StaticRuntime {
 public:
  /// The file must outlive this object.
  explicit StaticRuntime(const ElfFile& file);

  bool exists() const { return end_ != 0; }
  /// Returns the file name of the stand-in that has its binary interface, or null if there is none.
  const char* stand_in() const { return stand_in_; }

  /// Writes a jump to the stand-in's function of the same name over each of its functions. The two addresses
  /// are those at which the files are loaded. Returns false if one of the jumps could not be written.
  bool rebind(uintptr_t base, const ElfFile& stand_in, uintptr_t stand_in_base) const;

 private:
  bool has_room(const ElfFile::Symbol& function, size_t bytes) const;

  ElfFile::SymbolTable table_;
  // The runtime is one object file, so its functions lie together between these addresses.
  uintptr_t begin_ = 0;
  uintptr_t end_ = 0;
  const char* stand_in_ = nullptr;
};

}  // namespace warpfuzz::run
