#include <type_traits>

#include "scenario.hpp"

namespace warpfuzz::testing {
namespace {

template <bool Fixed, class Narrow>
using Index = std::conditional_t<Fixed, long long, Narrow>;

template <bool Fixed>
__global__ void signed_product(Data d) {
  const Index<Fixed, int> row = d.in[threadIdx.x];
  const int stride = max(d.in[1] << 30, 1);
  d.out[threadIdx.x] = d.huge[row * stride + d.in[5]];  // blamed
}

/// Wraps back to the start, so no address is out of bounds.
template <bool Fixed>
__global__ void unsigned_product(Data d) {
  const Index<Fixed, unsigned> row = d.in[threadIdx.x];
  const unsigned stride = d.in[1] << 30;
  d.out[threadIdx.x] = d.huge[row * stride];  // blamed
}

template <bool Fixed>
__global__ void unsigned_sum(Data d) {
  const Index<Fixed, unsigned> start = static_cast<unsigned>(d.in[3]) * 0x30000000U;
  const unsigned length = max(d.in[1] * 0x70000002, 1);
  d.out[0] = d.huge[start + length];  // blamed
}

template <bool Fixed>
__global__ void page_number_shifted_out(Data d) {
  const Index<Fixed, unsigned> page = d.in[700] * 3;
  d.out[threadIdx.x] = d.huge[page << 21 | threadIdx.x];  // blamed
}

__global__ void unsigned_offset_above_two_gigabytes(Data d) {
  d.out[threadIdx.x] = d.huge[threadIdx.x * (static_cast<unsigned>(d.in[1]) << 30) + 5];
}

__global__ void hashes_masked_shifted_and_reduced(Data d) {
  const unsigned hash = (d.in[threadIdx.x] + 100'000U) * (d.in[77] * 1'000'003U) + 12345;
  d.out[threadIdx.x] = d.in[hash & 1023] + d.in[hash >> 22] + d.in[hash % 1000] + d.in[hash % d.in[999]] +
                       d.in[512 + static_cast<int>(hash) % 100] + d.in[512 + static_cast<int>(hash) % 64];
}

__global__ void wrapping_there_and_back(Data d) {
  const unsigned index = d.in[threadIdx.x];
  const unsigned minus_one = -d.in[1];
  const unsigned large = d.in[3] << 30;
  d.out[threadIdx.x] = d.in[index + 1 + minus_one] + d.in[index - d.in[9] + d.in[10]] +
                       d.in[index * large - large * d.in[d.in[threadIdx.x]]];
}

__global__ void negative_offsets(Data d) {
  const int* middle = d.in + 512;
  d.out[threadIdx.x] = middle[(d.in[threadIdx.x] - 16) * d.in[8] - d.in[3]];
}

template <class Offset>
__device__ __noinline__ Offset offset_of_row(Offset row, Offset stride) {
  return row * stride;  // blamed
}

template <bool Fixed>
__global__ void product_in_a_call(Data d) {
  d.out[threadIdx.x] = d.huge[offset_of_row<Index<Fixed, unsigned>>(d.in[threadIdx.x], d.in[1] << 30)];
}

template <bool Fixed>
__global__ void product_through_shared_memory(Data d) {
  __shared__ Index<Fixed, unsigned> starts[8];
  const Index<Fixed, unsigned> row = d.in[threadIdx.x];
  const unsigned stride = d.in[1] << 30;
  starts[threadIdx.x] = row * stride;  // blamed
  __syncthreads();
  d.out[threadIdx.x] = d.huge[starts[blockDim.x - 1 - threadIdx.x]];
}

}  // namespace

std::vector<Scenario> index_overflow_scenarios() {
  return {
      also("out-of-bounds", TWINS(signed_product, "index-overflow", "should be 2147483653", 1, 3)),
      TWINS(unsigned_product, "index-overflow", "should be 4294967296", 1, 5),
      TWINS(unsigned_sum, "index-overflow", "should be 4294967298", 1, 1),
      TWINS(page_number_shifted_out, "index-overflow", "should be 4404019200", 1, 1),
      QUIET(unsigned_offset_above_two_gigabytes, 1, 4),
      QUIET(hashes_masked_shifted_and_reduced, 1, 256),
      QUIET(wrapping_there_and_back, 1, 32),
      QUIET(negative_offsets, 1, 32),
      TWINS(product_in_a_call, "index-overflow", "should be 4294967296", 1, 5),
      TWINS(product_through_shared_memory, "index-overflow", "should be 4294967296", 1, 5),
  };
}

}  // namespace warpfuzz::testing
