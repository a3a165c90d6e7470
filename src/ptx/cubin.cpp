#include "ptx/cubin.hpp"

#include <gelf.h>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>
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

}  // namespace

RegisterCounts register_counts(std::string cubin) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(cubin.data(), cubin.size()), elf_end);
  RegisterCounts counts;
  size_t names = 0;
  if (elf_getshdrstrndx(elf.get(), &names) != 0) return counts;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    const char* name =
        gelf_getshdr(section, &header) == nullptr ? nullptr : elf_strptr(elf.get(), names, header.sh_name);
    const Elf_Data* info =
        name != nullptr && std::strcmp(name, ".nv.info") == 0 ? elf_rawdata(section, nullptr) : nullptr;
    if (info != nullptr && info->d_buf != nullptr) add_counts(elf.get(), *info, header.sh_link, counts);
  }
  return counts;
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
