#include "plot/common.cuh"

namespace plot {
namespace {

constexpr int kChaChaWords = 16;
constexpr int kChaChaBits = 32 * kChaChaWords;
constexpr int kDoubleRounds = 4;
/// The entries of a thread block start anywhere in a ChaCha block, and the last is read as two words.
constexpr int kMaxChaChaBlocks = kBlockSize * kMaxK / kChaChaBits + 2;

struct Key {
  uint32_t words[8];
};

Key key_for(const PlotId& id) {
  Key key = {{1}};
  for (size_t i = 1; i < id.size(); ++i) key.words[i / 4] |= uint32_t{id[i - 1]} << 8 * (i % 4);
  return key;
}

__device__ void quarter_round(uint32_t& a, uint32_t& b, uint32_t& c, uint32_t& d) {
  const auto step = [](uint32_t& sum, uint32_t term, uint32_t& mixed, int distance) {
    sum += term;
    mixed = __funnelshift_l(mixed ^ sum, mixed ^ sum, distance);
  };
  step(a, b, d, 16);
  step(c, d, b, 12);
  step(a, b, d, 8);
  step(c, d, b, 7);
}

/// Writes the words big-endian, so that the keystream's bits run from the top of each.
__device__ void chacha8_block(const Key& key, uint64_t counter, uint32_t* out) {
  uint32_t start[kChaChaWords] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
  for (int i = 0; i < 8; ++i) start[4 + i] = key.words[i];
  start[12] = static_cast<uint32_t>(counter);
  start[13] = static_cast<uint32_t>(counter >> 32);

  uint32_t x[kChaChaWords];
  for (int i = 0; i < kChaChaWords; ++i) x[i] = start[i];
  for (int round = 0; round < kDoubleRounds; ++round) {
    for (int i = 0; i < 4; ++i) quarter_round(x[i], x[4 + i], x[8 + i], x[12 + i]);
    for (int i = 0; i < 4; ++i)
      quarter_round(x[i], x[4 + (i + 1) % 4], x[8 + (i + 2) % 4], x[12 + (i + 3) % 4]);
  }
  for (int i = 0; i < kChaChaWords; ++i) out[i] = swap_bytes(x[i] + start[i]);
}

/// A few threads make the block's stretch of keystream, and each thread then cuts its k bits out of it.
__global__ void f1_kernel(Key key, int k, Share xs, Slices out) {
  __shared__ uint32_t keystream[kMaxChaChaBlocks * kChaChaWords];
  const uint64_t first_bit = uint64_t{xs.first + blockIdx.x * blockDim.x} * k;
  const uint32_t skipped = first_bit % kChaChaBits;
  if (threadIdx.x < divide_up(skipped + blockDim.x * k + 32, kChaChaBits)) {
    chacha8_block(key, first_bit / kChaChaBits + threadIdx.x, &keystream[threadIdx.x * kChaChaWords]);
  }
  __syncthreads();

  const uint32_t x = xs.first + item_index();
  const uint32_t bit = skipped + threadIdx.x * k;
  const uint32_t window = __funnelshift_l(keystream[bit / 32 + 1], keystream[bit / 32], bit % 32);
  const uint64_t y = uint64_t{window >> (32 - k)} << kExtraBits | x >> (k - kExtraBits);
  scatter_block(out, item_index() < xs.size, y, Entry{y, x, 0, {x, x}});
}

}  // namespace

Buckets<Entry> f1(Pipeline& pipeline, int k, const PlotId& id, uint32_t first_x, uint32_t count) {
  require(k >= kMinK && k <= kMaxK, "F1 with k from 6 to 32");
  require(uint64_t{first_x} + count <= uint64_t{1} << k, "F1 with x below 2^k");
  const Key key = key_for(id);
  return {write_table(pipeline, sizeof(Entry), max_y(k), count, [&](Share share, Slices out) {
    launch(pipeline, share.size, f1_kernel, key, k, Share{first_x + share.first, share.size}, out);
  })};
}

}  // namespace plot
