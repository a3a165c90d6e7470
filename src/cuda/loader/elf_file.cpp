#include "cuda/loader/elf_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

namespace warpfuzz {
namespace {

std::span<char> map_file(const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  struct stat status = {};
  const size_t size = fstat(file, &status) == 0 ? static_cast<size_t>(status.st_size) : 0;
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  return bytes == MAP_FAILED ? std::span<char>() : std::span(static_cast<char*>(bytes), size);
}

std::string_view if_terminated(std::string_view strings) { return strings.ends_with('\0') ? strings : ""; }

}  // namespace

template <class T>
std::span<const T> ElfFile::array_at(uint64_t offset, uint64_t count) const {
  if (offset > bytes_.size() || offset % alignof(T) != 0 || count > (bytes_.size() - offset) / sizeof(T))
    return {};
  return {reinterpret_cast<const T*>(bytes_.data() + offset), count};
}

ElfFile::ElfFile(const char* path) : bytes_(map_file(path)) {
  const auto start = array_at<ElfW(Ehdr)>(0, 1);
  if (start.empty()) return;
  const auto& header = start.front();
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_shentsize != sizeof(Section)) return;
  sections_ = array_at<Section>(header.e_shoff, header.e_shnum);
  if (header.e_shstrndx < sections_.size())
    section_names_ = if_terminated(bytes_of(sections_[header.e_shstrndx]));
}

ElfFile::~ElfFile() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

std::string_view ElfFile::bytes_of(const Section& header) const {
  const auto bytes = array_at<char>(header.sh_offset, header.sh_type == SHT_NOBITS ? 0 : header.sh_size);
  return {bytes.data(), bytes.size()};
}

const ElfFile::Section* ElfFile::header_of(std::string_view name) const {
  for (const Section& header : sections_) {
    if (header.sh_name < section_names_.size() && &section_names_[header.sh_name] == name) return &header;
  }
  return nullptr;
}

std::optional<std::string_view> ElfFile::section(std::string_view name) const {
  const Section* header = header_of(name);
  return header == nullptr ? std::nullopt : std::optional(bytes_of(*header));
}

uintptr_t ElfFile::address_of(std::string_view name) const {
  const Section* header = header_of(name);
  return header == nullptr ? 0 : header->sh_addr;
}

ElfFile::SymbolTable ElfFile::table(std::string_view symbols, std::string_view names) const {
  const Section* header = header_of(symbols);
  if (header == nullptr) return {};
  return {array_at<Symbol>(header->sh_offset, header->sh_size / sizeof(Symbol)),
          if_terminated(section(names).value_or(""))};
}

}  // namespace warpfuzz
