// Runs during the build, linked with the toolkit's own runtime, so that programs print the same words for an
// error as on a GPU.
#include <cuda_runtime_api.h>

#include <fstream>
#include <iomanip>
#include <string_view>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::ofstream table(argv[1]);
  for (int code = 0; code <= cudaErrorUnknown; ++code) {
    const std::string_view name = cudaGetErrorName(static_cast<cudaError_t>(code));
    if (!name.starts_with("cuda")) continue;
    table << '{' << code << ", " << std::quoted(name) << ", "
          << std::quoted(cudaGetErrorString(static_cast<cudaError_t>(code))) << "},\n";
  }
  return table.flush() ? 0 : 1;
}
