#include "harness.hpp"
#include "ptx/cubin.hpp"
#include "ptx/image.hpp"

using namespace warpfuzz;
using namespace warpfuzz::fuzzing;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string cubin(text_of(data, size));
  ptx::register_counts(cubin);
  accepts([&] { ptx::embedded_ptx(cubin); });
  accepts([&] {
    if (ptx::cubin_size(cubin.data(), size) == 0) return;
    ptx::cubin_architecture(cubin);
    ptx::read_units(cubin.data(), size, 90, [](std::string_view) { return ""; });
  });
  return 0;
}
