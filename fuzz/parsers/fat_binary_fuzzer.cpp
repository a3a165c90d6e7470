#include "harness.hpp"
#include "ptx/fat_binary.hpp"
#include "ptx/image.hpp"
#include "support/ptx_image.hpp"

using namespace warpfuzz;
using namespace warpfuzz::fuzzing;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const int architecture : {61, 90}) {
    std::optional<std::string> text;
    accepts([&] { text = ptx::extract_ptx(std::as_bytes(std::span(data, size)), architecture); });
    if (!text) continue;
    require(ptx::extract_ptx(testing::PtxImage(*text).bytes(), architecture) == text,
            "the PTX survives being packed again");
  }
  accepts([&] {
    if (size != 0)
      ptx::read_units(reinterpret_cast<const char*>(data), size, 90, [](std::string_view) { return ""; });
  });
  return 0;
}
