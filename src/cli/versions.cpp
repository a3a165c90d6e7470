#include "cli/versions.hpp"

#include <cuda_runtime_api.h>
#include <fmt/core.h>
#include <sys/utsname.h>

namespace warpfuzz {

NamedTexts versions() {
#ifdef __clang__
  const std::string compiler = fmt::format("Clang {}.{}", __clang_major__, __clang_minor__);
#else
  const std::string compiler = fmt::format("GCC {}.{}", __GNUC__, __GNUC_MINOR__);
#endif
  utsname system{};
  uname(&system);
  return {{"warpfuzz", WARPFUZZ_VERSION},
          {"CUDA", fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10)},
          {"compiler", compiler},
          {"system", fmt::format("{} {} {}", system.sysname, system.release, system.machine)}};
}

}  // namespace warpfuzz
