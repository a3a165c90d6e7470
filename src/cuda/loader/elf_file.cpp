#include "cuda/loader/elf_file.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

namespace warpfuzz {

ElfFile::ElfFile(const std::string& path) : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  elf_version(EV_CURRENT);
  if (descriptor_ >= 0) elf_ = elf_begin(descriptor_, ELF_C_READ_MMAP, nullptr);
}

ElfFile::~ElfFile() {
  elf_end(elf_);
  if (descriptor_ >= 0) close(descriptor_);
}

std::optional<std::string_view> ElfFile::section(std::string_view name) const {
  size_t names = 0;
  if (elf_getshdrstrndx(elf_, &names) != 0) return std::nullopt;
  for (Elf_Scn* next = nullptr; (next = elf_nextscn(elf_, next)) != nullptr;) {
    GElf_Shdr header;
    const char* own_name =
        gelf_getshdr(next, &header) == nullptr ? nullptr : elf_strptr(elf_, names, header.sh_name);
    if (own_name == nullptr || own_name != name) continue;
    const Elf_Data* data = elf_rawdata(next, nullptr);
    if (data == nullptr || data->d_buf == nullptr) return "";
    return std::string_view(static_cast<const char*>(data->d_buf), data->d_size);
  }
  return std::nullopt;
}

}  // namespace warpfuzz
