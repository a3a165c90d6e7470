// A bug that only one input in 2^64 reaches, to show what coverage guidance is worth.
#include <cstdint>
#include <warpfuzz/warpfuzz.hpp>

namespace {

constexpr uint32_t kMagic = 0x46554646;
constexpr uint32_t kLegacyVersion = 0x19990704;

/// Copies a message's payload. The legacy format has one word more, for which there is no room.
__global__ void unpack(const uint32_t* header, const uint32_t* payload, uint32_t* out, uint32_t words) {
  if (header[0] != kMagic) return;
  const uint32_t length = header[1] == kLegacyVersion ? words + 1 : words;
  for (uint32_t i = threadIdx.x; i < length; i += blockDim.x) out[i] = payload[i];
}

}  // namespace

WARPFUZZ_PROPERTY("message.unpack+two-constants", c) {
  const uint32_t magic = c.integer("magic", 0U, UINT32_MAX);
  const uint32_t version = c.integer("version", 0U, UINT32_MAX);
  const int words = warpfuzz::draw_dimension(c, "words", 1, 256);
  const warpfuzz::DeviceBuffer<uint32_t> header(c, "header", std::vector{magic, version});
  const warpfuzz::DeviceBuffer<uint32_t> payload(
      c, "payload", warpfuzz::draw_integers<uint32_t>(c, "payload", words, 0, UINT32_MAX));
  const warpfuzz::DeviceBuffer<uint32_t> out(c, "out", words);
  unpack<<<1, 64>>>(header.data(), payload.data(), out.data(), words);
}
