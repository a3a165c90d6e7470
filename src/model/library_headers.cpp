#include "model/library_headers.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>

#include "model/function_names.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

/// Each is found only in the root of one library. Wheels split the toolkit into several such roots, and
/// projects fetch CUB, Thrust and libcu++ apart from it.
constexpr std::array kLandmarks = {"cuda_device_runtime_api.h",    // The toolkit.
                                   "device_double_functions.hpp",  // Its folder crt.
                                   "curand_mrg32k3a.h",
                                   "util_namespace.cuh",              // CUB.
                                   "system/cuda/execution_policy.h",  // Thrust.
                                   "std/detail/__config",             // libcu++.
                                   "detail/__target_macros",          // Its folder nv.
                                   "backends/nvidia/driver.py",       // Triton.
                                   "ATen/ATen.h",                     // PyTorch's headers.
                                   "bits/stl_algobase.h",             // libstdc++.
                                   "__config_site"};                  // libc++.

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// Says whether the file lies where the system's packages or NVIDIA's installer put headers. The whole path
/// must match, so this holds for a program that was built elsewhere too, whose headers are not on this
/// machine.
bool is_installed(const fs::path& file) {
  constexpr std::array kPatterns = {"/usr/include/*", "/usr/local/cuda/include/*",
                                    "/usr/local/cuda/targets/*", "/usr/local/cuda-[0-9]*/include/*",
                                    "/usr/local/cuda-[0-9]*/targets/*"};
  return std::ranges::any_of(kPatterns, [&](const char* pattern) {
    return fnmatch(pattern, file.c_str(), FNM_PATHNAME | FNM_LEADING_DIR) == 0;
  });
}

bool lies_beneath_a_root(const fs::path& file) {
  if (is_installed(file.lexically_normal())) return true;
  std::error_code absent;
  const fs::path real = fs::canonical(file, absent);
  if (absent) return false;
  if (is_installed(real)) return true;
  for (fs::path folder = real.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (std::ranges::any_of(kLandmarks, [&](auto landmark) { return is_present(folder / landmark); }))
      return true;
  }
  return false;
}

}  // namespace

bool is_library_header(std::string_view file) {
  static std::mutex mutex;
  // It is never destroyed, since findings may come during `exit`.
  static auto* const answers = new std::map<std::string, bool, std::less<>>;
  const std::lock_guard lock(mutex);
  auto answer = answers->find(file);
  if (answer == answers->end()) answer = answers->emplace(file, lies_beneath_a_root(file)).first;
  return answer->second;
}

bool has_toolkit_namespace(std::string_view function) {
  const std::string name = "::" + plain_function_name(function);
  return name.find("::cub::") != std::string::npos || name.find("::thrust::") != std::string::npos;
}

}  // namespace warpfuzz
