#include "plot/common.cuh"

namespace plot {
namespace {

/// The metadata of each table, from table 1, in units of k bits.
constexpr int kMetaUnits[kTables] = {1, 2, 4, 4, 3, 2, 0};
constexpr int kLastConcatenatedTable = 3;

constexpr int kBlake3Rounds = 7;
constexpr uint32_t kOnlyBlockFlags = 11;  ///< Chunk start, chunk end and root.

struct Widths {
  int y;
  int meta_in;
  int meta_out;
  bool concatenates;
};

/// Bits run from the top of the first word. There is room for a y and two metadata at k = 32.
struct BitString {
  static constexpr int kWords = 5;
  uint64_t words[kWords];

  /// Adds `value` so that its lowest bit is the one before `end`.
  __device__ void put(uint64_t value, int end) {
    for (int i = 0; i < kWords; ++i) words[i] |= shifted(value, 64 * (i + 1) - end);
  }

  /// Up to 64 of the `count` bits before `end`.
  __device__ uint64_t get(int count, int end) const {
    uint64_t value = 0;
    for (int i = 0; i < kWords; ++i) value |= shifted(words[i], end - 64 * (i + 1));
    return low_bits(value, count);
  }
};

__device__ void mix(uint32_t& a, uint32_t& b, uint32_t& c, uint32_t& d, uint32_t first, uint32_t second) {
  const auto step = [](uint32_t& sum, uint32_t term, uint32_t& mixed, int distance) {
    sum += term;
    mixed = __funnelshift_r(mixed ^ sum, mixed ^ sum, distance);
  };
  step(a, b + first, d, 16);
  step(c, d, b, 12);
  step(a, b + second, d, 8);
  step(c, d, b, 7);
}

__device__ void blake3_round(uint32_t (&v)[16], uint32_t (&m)[16]) {
  for (int i = 0; i < 4; ++i) mix(v[i], v[4 + i], v[8 + i], v[12 + i], m[2 * i], m[2 * i + 1]);
  for (int i = 0; i < 4; ++i) {
    mix(v[i], v[4 + (i + 1) % 4], v[8 + (i + 2) % 4], v[12 + (i + 3) % 4], m[8 + 2 * i], m[9 + 2 * i]);
  }
  const uint32_t next[16] = {m[2], m[6],  m[3],  m[10], m[7], m[0],  m[4],  m[13],
                             m[1], m[11], m[12], m[5],  m[9], m[14], m[15], m[8]};
  for (int i = 0; i < 16; ++i) m[i] = next[i];
}

/// The first 192 bits of the hash, which are all that Fx uses.
__device__ BitString blake3(const BitString& message, uint32_t bytes) {
  uint32_t m[16] = {};
  for (int i = 0; i < BitString::kWords; ++i) {
    m[2 * i] = swap_bytes(static_cast<uint32_t>(message.words[i] >> 32));
    m[2 * i + 1] = swap_bytes(static_cast<uint32_t>(message.words[i]));
  }
  uint32_t v[16] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,     0x510e527f, 0x9b05688c,
                    0x1f83d9ab, 0x5be0cd19, 0x6a09e667, 0xbb67ae85,     0x3c6ef372, 0xa54ff53a,
                    0,          0,          bytes,      kOnlyBlockFlags};
#pragma unroll
  for (int round = 0; round < kBlake3Rounds; ++round) blake3_round(v, m);

  BitString hash = {};
  for (int i = 0; i < 3; ++i) {
    hash.words[i] =
        uint64_t{swap_bytes(v[2 * i] ^ v[2 * i + 8])} << 32 | swap_bytes(v[2 * i + 1] ^ v[2 * i + 9]);
  }
  return hash;
}

__device__ Entry combine(const Widths& widths, const Entry& left, const Entry& right, Pair parents) {
  const int middle = widths.y + widths.meta_in;
  const int end = middle + widths.meta_in;
  BitString message = {};
  message.put(left.y, widths.y);
  message.put(left.meta_high, middle - 64);
  message.put(left.meta_low, middle);
  message.put(right.meta_high, end - 64);
  message.put(right.meta_low, end);
  const BitString hash = blake3(message, divide_up(end, 8));

  // In either string, the new metadata follows a y.
  const BitString source = widths.concatenates ? message : hash;
  const int meta_end = widths.y + widths.meta_out;
  return {hash.words[0] >> (64 - widths.y), source.get(widths.meta_out, meta_end),
          source.get(widths.meta_out - 64, meta_end - 64), parents};
}

__global__ void fx_kernel(Widths widths, const Entry* previous, const Pair* pairs, Share share, Slices out) {
  const bool in_range = item_index() < share.size;
  Entry entry = {};
  if (in_range) {
    const Pair pair = pairs[share.first + item_index()];
    entry = combine(widths, previous[pair.left], previous[pair.right], pair);
  }
  scatter_block(out, in_range, entry.y, entry);
}

}  // namespace

Buckets<Entry> fx(Pipeline& pipeline, int k, int table, const Entry* previous, View<Pair> pairs) {
  require(k >= kMinK && k <= kMaxK, "Fx with k from 6 to 32");
  require(table >= 2 && table <= kTables, "Fx for a table from 2 to 7");
  const Widths widths = {k + kExtraBits, kMetaUnits[table - 2] * k, kMetaUnits[table - 1] * k,
                         table <= kLastConcatenatedTable};
  return {write_table(pipeline, sizeof(Entry), max_y(k), pairs.size, [&](Share share, Slices out) {
    launch(pipeline, share.size, fx_kernel, widths, previous, pairs.data, share, out);
  })};
}

}  // namespace plot
