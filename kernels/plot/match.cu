#include <algorithm>

#include "plot/common.cuh"

namespace plot {
namespace {

constexpr uint32_t kB = 119;
constexpr uint32_t kC = 127;
constexpr uint32_t kGroupSpan = kB * kC;  ///< Entries with equal y / kGroupSpan are a group.
constexpr uint32_t kTargets = 1 << kExtraBits;
constexpr uint32_t kBitmapWords = divide_up(kGroupSpan, 32);
constexpr uint32_t kBlocksPerMultiprocessor = 8;

/// The entries [begin, middle) are a group, and [middle, end) are the one after it.
struct Neighbours {
  uint32_t begin;
  uint32_t middle;
  uint32_t end;
};

struct PairList {
  Pair* pairs;
  unsigned long long* size;  ///< It goes on counting past the capacity.
  uint32_t capacity;
};

/// The first of the entries [begin, end) whose y is at least `y`.
__device__ uint32_t lower_bound(const Entry* entries, uint32_t begin, uint32_t end, uint64_t y) {
  while (begin < end) {
    const uint32_t middle = begin + (end - begin) / 2;
    if (entries[middle].y < y) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

__global__ void find_groups_kernel(View<Entry> sorted, Neighbours* groups, uint32_t* group_count) {
  const uint32_t index = item_index();
  if (index >= sorted.size) return;
  const uint64_t base = sorted.data[index].y / kGroupSpan * kGroupSpan;
  if (index != 0 && sorted.data[index - 1].y >= base) return;
  const uint32_t middle = lower_bound(sorted.data, index, sorted.size, base + kGroupSpan);
  const uint32_t end = lower_bound(sorted.data, middle, sorted.size, base + 2 * kGroupSpan);
  if (end != middle) groups[atomicAdd(group_count, 1)] = {index, middle, end};
}

/// The m-th place in the next group that matches `place`.
__device__ uint32_t target_of(uint32_t place, uint32_t parity, uint32_t m) {
  const uint32_t root = 2 * m + parity;
  return (place / kC + m) % kB * kC + (place + root * root) % kC;
}

/// A bit for each target that is taken.
__device__ uint64_t probe(const uint32_t* taken, uint32_t place, uint32_t parity) {
  uint64_t hits = 0;
#pragma unroll 8
  for (uint32_t m = 0; m < kTargets; ++m) {
    const uint32_t target = target_of(place, parity, m);
    hits |= uint64_t{taken[target / 32] >> target % 32 & 1} << m;
  }
  return hits;
}

/// Pairs `left` with each entry of the right group that has this y. There is at least one, and no limit.
__device__ void append_pairs(const Entry* entries, Neighbours group, uint32_t left, uint64_t y,
                             PairList out) {
  const uint32_t first = lower_bound(entries, group.middle, group.end, y);
  uint32_t end = first + 1;
  while (end < group.end && entries[end].y == y) ++end;
  unsigned long long place = atomicAdd(out.size, end - first);
  for (uint32_t right = first; right < end && place < out.capacity; ++right)
    out.pairs[place++] = {left, right};
}

/// A block takes a group at a time. It notes which places the next group takes in a shared bitmap, and each
/// entry probes that for its targets.
__global__ void match_kernel(const Entry* entries, const Neighbours* groups, const uint32_t* group_count,
                             PairList out) {
  __shared__ uint32_t taken[kBitmapWords];
  for (uint32_t g = blockIdx.x; g < *group_count; g += gridDim.x) {
    const Neighbours group = groups[g];
    const uint64_t number = entries[group.begin].y / kGroupSpan;
    const uint64_t right_base = (number + 1) * kGroupSpan;
    for (uint32_t word = threadIdx.x; word < kBitmapWords; word += blockDim.x) taken[word] = 0;
    __syncthreads();

    for (uint32_t right = group.middle + threadIdx.x; right < group.end; right += blockDim.x) {
      const auto place = static_cast<uint32_t>(entries[right].y - right_base);
      atomicOr(&taken[place / 32], 1U << place % 32);
    }
    __syncthreads();

    for (uint32_t left = group.begin + threadIdx.x; left < group.middle; left += blockDim.x) {
      const auto place = static_cast<uint32_t>(entries[left].y - number * kGroupSpan);
      for (uint64_t hits = probe(taken, place, number % 2); hits != 0; hits &= hits - 1) {
        const uint32_t target = target_of(place, number % 2, __ffsll(static_cast<long long>(hits)) - 1);
        append_pairs(entries, group, left, right_base + target, out);
      }
    }
    __syncthreads();
  }
}

/// A thread for each entry, up to what the device holds at once.
uint32_t match_threads(uint32_t entries) {
  int device = 0;
  int multiprocessors = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device), "a device query");
  return std::min(entries, multiprocessors * kBlocksPerMultiprocessor * kBlockSize);
}

}  // namespace

DeviceArray<Pair> match(const Pipeline& pipeline, View<Entry> sorted) {
  const DeviceArray<Neighbours> groups(sorted.size);
  const auto group_count = pipeline.zeros<uint32_t>(1);
  launch(pipeline, sorted.size, find_groups_kernel, sorted, groups.data(), group_count.data());

  for (uint32_t capacity = pipeline.layout().pair_capacity;;) {
    DeviceArray<Pair> pairs(capacity);
    const auto size = pipeline.zeros<unsigned long long>(1);
    launch(pipeline, match_threads(sorted.size), match_kernel, sorted.data, groups.data(), group_count.data(),
           PairList{pairs.data(), size.data(), capacity});
    const uint64_t found = pipeline.fetch(size)[0];
    require(found <= INT32_MAX, "matching with fewer than 2^31 pairs");
    if (found <= capacity) {
      pairs.truncate(found);
      return pairs;
    }
    capacity = static_cast<uint32_t>(found);
  }
}

}  // namespace plot
