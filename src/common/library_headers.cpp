#include "common/library_headers.hpp"

#include <algorithm>
#include <array>

namespace warpfuzz {

// Toolkits are installed anywhere, so their headers are told by the path below the root. A sanitizer's
// stand-in for a function of the C library is the system's too.
bool is_library_header(std::string_view file) {
  constexpr std::array<std::string_view, 19> kMarks = {"/usr/include/",
                                                       "/include/c++/",
                                                       "/include/crt/",
                                                       "/include/cccl/",
                                                       "/include/cub/",
                                                       "/include/thrust/",
                                                       "/include/cuda/",
                                                       "/include/cuda_",
                                                       "/include/sm_",
                                                       "/include/device_",
                                                       "/include/curand",
                                                       "/include/cooperative_groups",
                                                       "/include/vector_functions",
                                                       "/include/nv/",
                                                       "/bin/../include/",
                                                       "/bin/..//include/",
                                                       "/bin/../targets/",
                                                       "/libsanitizer/",
                                                       "/compiler-rt/"};
  return std::ranges::any_of(kMarks, [&](auto mark) { return file.find(mark) != std::string_view::npos; });
}

}  // namespace warpfuzz
