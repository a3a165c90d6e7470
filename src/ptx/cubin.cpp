#include "ptx/cubin.hpp"

#include <gelf.h>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>
#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include "support/atomic_write.hpp"
#include "support/child_process.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/scope_exit.hpp"

namespace warpfuzz::ptx {
namespace {

/// The section `.nv.info` is a list of these. Only one format has a payload, which is then `value` bytes
/// long.
struct Attribute {
  uint8_t format;
  uint8_t kind;
  uint16_t value;
};
struct RegisterCount {
  uint32_t symbol;
  uint32_t registers;
};
constexpr uint8_t kWithPayload = 4;
constexpr uint8_t kRegisterCountKind = 0x2f;

const char* symbol_name(Elf* elf, size_t table, uint32_t index) {
  Elf_Scn* section = elf_getscn(elf, table);
  GElf_Shdr header;
  GElf_Sym symbol;
  if (gelf_getshdr(section, &header) == nullptr ||
      gelf_getsym(elf_getdata(section, nullptr), static_cast<int>(index), &symbol) == nullptr)
    return nullptr;
  return elf_strptr(elf, header.sh_link, symbol.st_name);
}

void add_counts(Elf* elf, const Elf_Data& info, size_t symbols, RegisterCounts& counts) {
  std::span rest(static_cast<const char*>(info.d_buf), info.d_size);
  while (rest.size() >= sizeof(Attribute)) {
    Attribute attribute;
    std::memcpy(&attribute, rest.data(), sizeof attribute);
    rest = rest.subspan(sizeof attribute);
    const size_t payload = attribute.format == kWithPayload ? attribute.value : 0;
    if (payload > rest.size()) return;
    if (RegisterCount count; attribute.kind == kRegisterCountKind && payload == sizeof count) {
      std::memcpy(&count, rest.data(), sizeof count);
      if (const char* name = symbol_name(elf, symbols, count.symbol)) counts[name] = count.registers;
    }
    rest = rest.subspan(payload);
  }
}

/// Calls `visit(elf, name, header, data)` for each section that has bytes.
template <class Visit>
void for_each_section(std::string& cubin, const Visit& visit) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(cubin.data(), cubin.size()), elf_end);
  size_t names = 0;
  if (elf_getshdrstrndx(elf.get(), &names) != 0) return;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    const char* name =
        gelf_getshdr(section, &header) == nullptr ? nullptr : elf_strptr(elf.get(), names, header.sh_name);
    const Elf_Data* data = name == nullptr ? nullptr : elf_rawdata(section, nullptr);
    if (data != nullptr && data->d_buf != nullptr) visit(elf.get(), name, header, *data);
  }
}

Elf64_Ehdr header_of_cubin(const char* start) {
  Elf64_Ehdr header;
  std::memcpy(&header, start, sizeof header);
  return header;
}

}  // namespace

RegisterCounts register_counts(std::string cubin) {
  RegisterCounts counts;
  for_each_section(cubin,
                   [&](Elf* elf, std::string_view name, const GElf_Shdr& header, const Elf_Data& data) {
                     if (name == ".nv.info") add_counts(elf, data, header.sh_link, counts);
                   });
  return counts;
}

/// A cubin ends with its tables of sections and segments.
size_t cubin_size(const char* start, size_t room) {
  if (room < sizeof(Elf64_Ehdr) || std::memcmp(start, ELFMAG, SELFMAG) != 0) return 0;
  const Elf64_Ehdr header = header_of_cubin(start);
  if (header.e_machine != EM_CUDA) return 0;
  return std::max({sizeof header, header.e_shoff + size_t{header.e_shnum} * header.e_shentsize,
                   header.e_phoff + size_t{header.e_phnum} * header.e_phentsize});
}

int cubin_architecture(std::string_view cubin) {
  constexpr int kFirstAbiWithNewFlags = 8;
  const Elf64_Ehdr header = header_of_cubin(cubin.begin());
  return static_cast<uint8_t>(header.e_flags >>
                              (header.e_ident[EI_ABIVERSION] >= kFirstAbiWithNewFlags ? 8 : 0));
}

std::vector<std::string> embedded_ptx(std::string cubin) {
  std::vector<std::string> texts;
  for_each_section(cubin, [&](Elf*, std::string_view name, const GElf_Shdr&, const Elf_Data& data) {
    if (!name.starts_with(".nv_debug_ptx_txt")) return;
    std::ranges::replace(texts.emplace_back(static_cast<const char*>(data.d_buf), data.d_size), '\0', '\n');
  });
  return texts;
}

std::string compile_kernel(std::string_view ptx, std::string_view kernel, int architecture) {
  const int input = memfd_create("ptx", MFD_CLOEXEC);
  const int output = memfd_create("cubin", MFD_CLOEXEC);
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  const ScopeExit close_files([&] {
    for (const int file : {input, output, nowhere}) close(file);
  });
  const auto path_of = [](int file) { return fmt::format("/proc/{}/fd/{}", getpid(), file); };
  if (write_all(input, ptx) != 0) return "";
  try {
    ChildProcess({.file = "ptxas",
                  .arguments = {"ptxas", fmt::format("-arch=sm_{}", architecture), "--entry",
                                std::string(kernel), "-o", path_of(output), path_of(input)},
                  .descriptors = {{STDOUT_FILENO, nowhere}, {STDERR_FILENO, nowhere}}})
        .wait();
  } catch (const Refusal&) {
    return "";
  }
  return read_if_present(path_of(output));
}

}  // namespace warpfuzz::ptx
