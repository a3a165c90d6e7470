#include "formats/archives/unpacker.hpp"
#include "harness.hpp"

using namespace warpfuzz;
using namespace warpfuzz::fuzzing;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr size_t kLimit = size_t{64} << 10;
  Unpacked unpacked;
  accepts([&] { unpacked = Unpacker(kLimit).unpack(text_of(data, size), "archive"); });
  size_t bytes = 0;
  if (const auto* file = std::get_if<Decompressed>(&unpacked)) bytes = file->bytes.size();
  if (const auto* members = std::get_if<Members>(&unpacked)) {
    for (const Member& member : *members) bytes += member.bytes.size();
  }
  require(bytes <= kLimit, "what is unpacked keeps to its limit");
  return 0;
}
