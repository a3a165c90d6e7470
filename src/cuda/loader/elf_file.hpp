#pragma once

#include <optional>
#include <string>
#include <string_view>

struct Elf;

namespace warpfuzz {

/// Reads the sections of an ELF file. A file that is missing, damaged or of another format has none.
class ElfFile {
 public:
  explicit ElfFile(const std::string& path);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  /// Returns the bytes of the section of that name, which last as long as this object.
  std::optional<std::string_view> section(std::string_view name) const;

 private:
  int descriptor_;
  Elf* elf_ = nullptr;
};

}  // namespace warpfuzz
