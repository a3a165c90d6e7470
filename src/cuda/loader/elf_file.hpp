#pragma once

#include <link.h>

#include <optional>
#include <span>
#include <string_view>

struct Elf;

namespace warpfuzz {

/// Reads the sections of an ELF file. A file that is missing, damaged or of another format has none. The
/// auditor uses it in every process, so it needs no C++ library.
class ElfFile {
 public:
  using Symbol = ElfW(Sym);

  struct SymbolTable {
    std::span<const Symbol> symbols;
    std::string_view names;  ///< It is empty or ends with a zero byte.

    const char* name_of(const Symbol& symbol) const {
      return symbol.st_name < names.size() ? &names[symbol.st_name] : "";
    }
  };

  explicit ElfFile(const char* path);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  /// Returns the bytes of the section of that name, which last as long as this object.
  std::optional<std::string_view> section(std::string_view name) const;
  /// Returns the address that the section was linked for, or zero.
  uintptr_t address_of(std::string_view name) const;
  /// Returns every symbol, the local ones too. A stripped file has none.
  SymbolTable all_symbols() const { return table(".symtab", ".strtab"); }
  SymbolTable dynamic_symbols() const { return table(".dynsym", ".dynstr"); }

 private:
  SymbolTable table(std::string_view symbols, std::string_view names) const;

  int descriptor_;
  Elf* elf_ = nullptr;
};

}  // namespace warpfuzz
