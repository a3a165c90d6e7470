#include "cuda/loader/elf_sections.hpp"

#include <link.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace warpfuzz {
namespace {

/// Empty unless all of it lies in the file.
std::string contents_of(std::istream& file, const ElfW(Shdr) & section) {
  const auto file_size =
      static_cast<uint64_t>(std::max<std::streamoff>(file.seekg(0, std::ios::end).tellg(), 0));
  if (section.sh_offset > file_size || section.sh_size > file_size - section.sh_offset) return {};
  std::string bytes(section.sh_size, '\0');
  file.seekg(static_cast<std::streamoff>(section.sh_offset)).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

/// By name. None if the file cannot be read.
std::map<std::string, ElfW(Shdr)> sections_of(std::istream& file) {
  ElfW(Ehdr) header{};
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  std::vector<ElfW(Shdr)> table(header.e_shnum);
  file.seekg(static_cast<std::streamoff>(header.e_shoff))
      .read(reinterpret_cast<char*>(table.data()),
            static_cast<std::streamsize>(table.size() * sizeof table[0]));
  if (!file || header.e_shstrndx >= table.size()) return {};
  const std::string names = contents_of(file, table[header.e_shstrndx]);
  std::map<std::string, ElfW(Shdr)> sections;
  for (const ElfW(Shdr) & section : table) {
    if (section.sh_name < names.size()) sections[&names[section.sh_name]] = section;
  }
  return sections;
}

}  // namespace

bool registers_kernels_privately(std::istream& file) {
  const auto sections = sections_of(file);
  return sections.contains(".nvFatBinSegment") && sections.contains(".dynstr") &&
         contents_of(file, sections.at(".dynstr")).find("__cudaRegisterFatBinary") == std::string::npos;
}

}  // namespace warpfuzz
