#include "cuda/loader/elf_file.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

namespace warpfuzz {
namespace {

Elf_Scn* find_section(Elf* elf, std::string_view name, GElf_Shdr& header) {
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return nullptr;
  for (Elf_Scn* next = nullptr; (next = elf_nextscn(elf, next)) != nullptr;) {
    const char* own_name =
        gelf_getshdr(next, &header) == nullptr ? nullptr : elf_strptr(elf, names, header.sh_name);
    if (own_name != nullptr && own_name == name) return next;
  }
  return nullptr;
}

}  // namespace

ElfFile::ElfFile(const char* path) : descriptor_(open(path, O_RDONLY | O_CLOEXEC)) {
  elf_version(EV_CURRENT);
  if (descriptor_ >= 0) elf_ = elf_begin(descriptor_, ELF_C_READ_MMAP, nullptr);
}

ElfFile::~ElfFile() {
  elf_end(elf_);
  if (descriptor_ >= 0) close(descriptor_);
}

std::optional<std::string_view> ElfFile::section(std::string_view name) const {
  GElf_Shdr header;
  Elf_Scn* found = find_section(elf_, name, header);
  if (found == nullptr) return std::nullopt;
  const Elf_Data* data = elf_rawdata(found, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return "";
  return std::string_view(static_cast<const char*>(data->d_buf), data->d_size);
}

uintptr_t ElfFile::address_of(std::string_view name) const {
  GElf_Shdr header;
  return find_section(elf_, name, header) == nullptr ? 0 : header.sh_addr;
}

ElfFile::SymbolTable ElfFile::table(std::string_view symbols, std::string_view names) const {
  GElf_Shdr header;
  const Elf_Data* data = elf_getdata(find_section(elf_, symbols, header), nullptr);
  const std::string_view strings = section(names).value_or("");
  if (data == nullptr || data->d_type != ELF_T_SYM || gelf_getclass(elf_) != ELFCLASS64 ||
      !strings.ends_with('\0'))
    return {};
  return {{static_cast<const Symbol*>(data->d_buf), data->d_size / sizeof(Symbol)}, strings};
}

}  // namespace warpfuzz
