#include "plot/common.cuh"

namespace plot {
namespace {

constexpr uint32_t kFirstKeyBytes = 8;
constexpr uint32_t kLengthBytes = 2;
constexpr uint32_t kBitsPerDigit = 7;  ///< Of LEB128, where the eighth bit says that more follow.
constexpr uint32_t kParksPerBlock = 4;

__host__ __device__ uint32_t stub_bytes(const ParkFormat& format) {
  return divide_up((format.entries - 1) * format.stub_bits, 8);
}

__host__ __device__ size_t park_bytes(const ParkFormat& format) {
  return kFirstKeyBytes + stub_bytes(format) + kLengthBytes + format.delta_bytes;
}

/// The first key of each park stays whole.
__global__ void deltas_kernel(View<Keyed> sorted, uint32_t park_entries, uint64_t* deltas) {
  const uint32_t index = item_index();
  if (index >= sorted.size) return;
  deltas[index] = sorted.data[index].key - (index % park_entries == 0 ? 0 : sorted.data[index - 1].key);
}

// The functions below are called by a whole warp, with the differences of one park.

/// A lane makes a byte at a time, from all the stubs that reach into it.
__device__ void write_stubs(View<uint64_t> deltas, uint32_t bits, uint8_t* out) {
  for (uint32_t byte = threadIdx.x; byte < divide_up(deltas.size * bits, 8); byte += kWarpSize) {
    const uint32_t end = 8 * (byte + 1);
    uint64_t packed = 0;
    for (uint32_t i = 8 * byte / bits; i < deltas.size && i * bits < end; ++i) {
      packed |= shifted(low_bits(deltas.data[i], bits), static_cast<int>(end - (i + 1) * bits));
    }
    out[byte] = static_cast<uint8_t>(packed);
  }
}

__device__ uint32_t digits_of(uint64_t value) {
  return divide_up(64 - __clzll(static_cast<long long>(value | 1)), kBitsPerDigit);
}

__device__ uint32_t sum_up_to_lane(uint32_t value) {
  for (uint32_t distance = 1; distance < kWarpSize; distance *= 2) {
    const uint32_t below = __shfl_up_sync(kAllLanes, value, distance);
    if (threadIdx.x >= distance) value += below;
  }
  return value;
}

__device__ uint32_t high_parts_length(View<uint64_t> deltas, uint32_t stub_bits) {
  uint32_t length = 0;
  for (uint32_t i = threadIdx.x; i < deltas.size; i += kWarpSize)
    length += digits_of(deltas.data[i] >> stub_bits);
  return __shfl_sync(kAllLanes, sum_up_to_lane(length), kWarpSize - 1);
}

__device__ void write_high_parts(View<uint64_t> deltas, uint32_t stub_bits, uint8_t* out) {
  for (uint32_t first = 0; first < deltas.size; first += kWarpSize) {
    const bool in_range = first + threadIdx.x < deltas.size;
    uint64_t high = in_range ? deltas.data[first + threadIdx.x] >> stub_bits : 0;
    const uint32_t digits = in_range ? digits_of(high) : 0;
    const uint32_t end = sum_up_to_lane(digits);
    for (uint32_t place = end - digits; place < end; ++place, high >>= kBitsPerDigit) {
      out[place] = low_bits(high, kBitsPerDigit) | uint32_t{place + 1 < end} << kBitsPerDigit;
    }
    out += __shfl_sync(kAllLanes, end, kWarpSize - 1);
  }
}

/// A warp for each park. `parks` starts zeroed.
__global__ void write_parks_kernel(View<uint64_t> all, ParkFormat format, uint8_t* parks,
                                   uint32_t* overruns) {
  const uint32_t park = blockIdx.x * blockDim.y + threadIdx.y;
  if (park >= divide_up(all.size, format.entries)) return;
  const uint32_t first = park * format.entries;
  const View<uint64_t> deltas = {all.data + first + 1, min(format.entries, all.size - first) - 1};
  uint8_t* out = parks + park * park_bytes(format);

  if (threadIdx.x < kFirstKeyBytes)
    out[threadIdx.x] = all.data[first] >> 8 * (kFirstKeyBytes - 1 - threadIdx.x);
  write_stubs(deltas, format.stub_bits, out + kFirstKeyBytes);
  out += kFirstKeyBytes + stub_bytes(format);

  uint32_t length = high_parts_length(deltas, format.stub_bits);
  if (length <= format.delta_bytes) {
    write_high_parts(deltas, format.stub_bits, out + kLengthBytes);
  } else {
    length = ParkFormat::kOverrun;
    if (threadIdx.x == 0) atomicAdd(overruns, 1);
  }
  if (threadIdx.x < kLengthBytes) out[threadIdx.x] = length >> 8 * threadIdx.x;
}

}  // namespace

Parks write_parks(const Pipeline& pipeline, View<Keyed> sorted, const ParkFormat& format) {
  require(format.entries >= 1 && format.entries <= ParkFormat::kMaxEntries, "parks of 1 to 65536 entries");
  require(format.stub_bits < 64, "parks with stubs of under 64 bits");
  require(format.delta_bytes < ParkFormat::kOverrun, "parks with under 65535 bytes for high parts");
  if (sorted.size == 0) return {};
  const uint32_t count = divide_up(sorted.size, format.entries);
  const DeviceArray<uint64_t> deltas(sorted.size);
  const auto parks = pipeline.zeros<uint8_t>(count * park_bytes(format));
  const auto overruns = pipeline.zeros<uint32_t>(1);
  launch(pipeline, sorted.size, deltas_kernel, sorted, format.entries, deltas.data());
  write_parks_kernel<<<divide_up(count, kParksPerBlock), dim3(kWarpSize, kParksPerBlock), 0,
                       pipeline.compute()>>>(deltas.view(), format, parks.data(), overruns.data());
  return {sorted.size, pipeline.fetch(overruns)[0], pipeline.fetch(parks)};
}

}  // namespace plot
