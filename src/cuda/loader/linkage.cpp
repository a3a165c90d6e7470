#include "cuda/loader/linkage.hpp"

#include <fmt/core.h>
#include <link.h>

#include "cuda/loader/closed_libraries.hpp"
#include "cuda/loader/elf_file.hpp"
#include "support/errors.hpp"

extern "C" void** __cudaRegisterFatBinary(void* wrapper);  // NOLINT(bugprone-reserved-identifier)
/// It lies beside warpfuzz's own `__cudaRegisterFatBinary`, and a weak reference makes the linker take
/// neither.
extern "C" [[gnu::weak]] void warpfuzz_registers_kernels();

namespace warpfuzz {
namespace {

/// A library with a runtime of its own has kernels, but asks no other file to register them.
bool has_private_runtime(const std::string& path) {
  const ElfFile file(path.c_str());
  const std::optional<std::string_view> symbols = file.section(".dynstr");
  return file.section(".nvFatBinSegment") && symbols &&
         symbols->find("__cudaRegisterFatBinary") == std::string_view::npos;
}

int add_library_path(dl_phdr_info* library, size_t /*size*/, void* paths) {
  if (library->dlpi_name[0] != '\0')
    static_cast<std::vector<std::string>*>(paths)->emplace_back(library->dlpi_name);
  return 0;
}

}  // namespace

void require_own_runtime() {
  // This makes the linker choose one runtime or the other, even for a program with no kernels.
  [[maybe_unused]] auto* const volatile chosen = __cudaRegisterFatBinary;
  if (warpfuzz_registers_kernels != nullptr) return;
  throw Refusal(
      "this program was linked with NVIDIA's CUDA runtime, so its kernels would not be checked. Take "
      "-lcudart "
      "and -lcudart_static off its link line and give nvcc '-cudart none', or build it with "
      "warpfuzz_add_property_binary");
}

std::vector<std::string> private_runtime_warnings() {
  std::vector<std::string> paths;
  dl_iterate_phdr(add_library_path, &paths);
  std::vector<std::string> warnings;
  for (const std::string& path : paths) {
    if (is_closed_library(path) || !has_private_runtime(path)) continue;
    warnings.push_back(
        fmt::format("{} holds its own copy of NVIDIA's CUDA runtime, so its kernels are not checked and its "
                    "results may be "
                    "wrong; link it with '-cudart shared', or link its objects instead",
                    path));
  }
  return warnings;
}

}  // namespace warpfuzz
