// CUB is slow to compile, so only this file includes it, and for one pair of types.
#define NVTX_DISABLE
#include <cub/device/device_radix_sort.cuh>

#include "plot/common.cuh"

namespace plot {
namespace {

/// Records of 64-bit words, of which the first is the key.
struct Records {
  const uint64_t* words;
  uint32_t size;
  uint32_t words_each;
};

template <class Record>
Records records_of(View<Record> view) {
  return {reinterpret_cast<const uint64_t*>(view.data), view.size, sizeof(Record) / sizeof(uint64_t)};
}

__global__ void extract_keys_kernel(Records in, uint64_t least_key, uint64_t* keys, uint32_t* order) {
  const uint32_t index = item_index();
  if (index >= in.size) return;
  keys[index] = in.words[size_t{index} * in.words_each] - least_key;
  order[index] = index;
}

__global__ void gather_kernel(Records in, const uint32_t* order, uint64_t* out) {
  const uint32_t index = item_index();
  if (index >= in.size) return;
  const uint64_t* from = in.words + size_t{order[index]} * in.words_each;
  for (uint32_t word = 0; word < in.words_each; ++word)
    out[size_t{index} * in.words_each + word] = from[word];
}

/// Sorts runs of up to `max_size` records, whose keys lie at most `key_range` above a known least one.
class Sorter {
 public:
  Sorter(const Pipeline& pipeline, uint32_t max_size, uint64_t key_range)
      : pipeline_(pipeline),
        key_bits_(64 - __builtin_clzll(key_range | 1)),
        keys_(max_size),
        sorted_keys_(max_size),
        order_(max_size),
        sorted_order_(max_size) {
    size_t scratch_bytes = 0;
    sort_pairs(nullptr, scratch_bytes, max_size);
    scratch_ = DeviceArray<std::byte>(scratch_bytes);
  }

  void sort(Records in, uint64_t least_key, void* out) const {
    if (in.size == 0) return;
    size_t scratch_bytes = scratch_.size();
    launch(pipeline_, in.size, extract_keys_kernel, in, least_key, keys_.data(), order_.data());
    const uint32_t* order = sort_pairs(scratch_.data(), scratch_bytes, in.size);
    launch(pipeline_, in.size, gather_kernel, in, order, static_cast<uint64_t*>(out));
  }

 private:
  const uint32_t* sort_pairs(void* scratch, size_t& scratch_bytes, uint32_t size) const {
    cub::DoubleBuffer<uint64_t> keys(keys_.data(), sorted_keys_.data());
    cub::DoubleBuffer<uint32_t> order(order_.data(), sorted_order_.data());
    check(cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, keys, order, size, 0, key_bits_,
                                          pipeline_.compute()),
          "a radix sort");
    return order.Current();
  }

  const Pipeline& pipeline_;
  int key_bits_;
  DeviceArray<uint64_t> keys_;
  DeviceArray<uint64_t> sorted_keys_;
  DeviceArray<uint32_t> order_;
  DeviceArray<uint32_t> sorted_order_;
  DeviceArray<std::byte> scratch_;
};

template <class Record>
DeviceArray<Record> sort_buckets(const Pipeline& pipeline, const Buckets<Record>& table) {
  DeviceArray<Record> sorted(table.size());
  const Sorter sorter(pipeline, table.largest_bucket_size(), table.span() - 1);
  Uploads uploads(pipeline, table);
  Record* out = sorted.data();
  for (uint32_t bucket = 0; bucket < table.buckets; ++bucket) {
    const View<Record> records = uploads.acquire<Record>();
    sorter.sort(records_of(records), bucket * table.span(), out);
    out += records.size;
    uploads.release();
    uploads.refill();
  }
  pipeline.finish();
  return sorted;
}

}  // namespace

DeviceArray<Entry> sort(const Pipeline& pipeline, const Buckets<Entry>& table) {
  return sort_buckets(pipeline, table);
}

DeviceArray<Keyed> sort(const Pipeline& pipeline, const Buckets<Keyed>& table) {
  return sort_buckets(pipeline, table);
}

DeviceArray<Keyed> stable_sort(const Pipeline& pipeline, View<Keyed> records, uint64_t max_key) {
  DeviceArray<Keyed> sorted(records.size);
  const Sorter sorter(pipeline, records.size, max_key);
  sorter.sort(records_of(records), 0, sorted.data());
  pipeline.finish();
  return sorted;
}

}  // namespace plot
