#pragma once

#include <link.h>

#include <optional>
#include <span>
#include <string_view>

namespace warpfuzz {

/// Reads the sections of an ELF file of this machine's class. A file that is missing, damaged or of another
/// format has none. The auditor uses it in every process, so it needs the C library alone, and not libelf.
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
  using Section = ElfW(Shdr);

  /// Returns nothing unless they all lie in the file, and are aligned.
  template <class T>
  std::span<const T> array_at(uint64_t offset, uint64_t count) const;
  std::string_view bytes_of(const Section& header) const;
  const Section* header_of(std::string_view name) const;
  SymbolTable table(std::string_view symbols, std::string_view names) const;

  std::span<char> bytes_;
  std::span<const Section> sections_;
  std::string_view section_names_;
};

}  // namespace warpfuzz
