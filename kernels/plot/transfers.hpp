#pragma once

#include <array>
#include <functional>

#include "plot/pipeline.hpp"

/// Tables live in pinned host memory, and pass through the device a bucket at a time.
namespace plot {

/// Bucket b holds the records with key / span() = b, in no particular order. It is made of one slice from
/// each step of the pass that wrote it.
struct RawBuckets {
  size_t record_bytes;
  uint64_t max_key;  ///< Below 2^63.
  uint32_t buckets;
  uint32_t slice_capacity;
  std::vector<uint32_t> slice_sizes;  ///< By step, then by bucket, and so is `memory`.
  std::shared_ptr<void> memory;

  uint64_t span() const { return max_key / buckets + 1; }
  std::byte* slice(uint32_t step, uint32_t bucket) const;
  uint32_t slice_size(uint32_t step, uint32_t bucket) const { return slice_sizes[step * buckets + bucket]; }
  uint32_t bucket_size(uint32_t bucket) const;
  uint32_t largest_bucket_size() const;
  size_t size() const;
};

template <class Record>
struct Buckets : RawBuckets {
  std::vector<Record> records(uint32_t bucket) const {
    std::vector<Record> all;
    for (uint32_t step = 0; step < buckets; ++step) {
      const auto* first = reinterpret_cast<const Record*>(slice(step, bucket));
      all.insert(all.end(), first, first + slice_size(step, bucket));
    }
    return all;
  }
};

/// One half of a double buffer. Its producer waits for `released` and records `ready`; its consumer does the
/// reverse. The first wait is for an event that was never recorded, and so for nothing.
struct Slot {
  explicit Slot(size_t bytes);

  DeviceArray<std::byte> memory;
  std::shared_ptr<CUevent_st> ready;
  std::shared_ptr<CUevent_st> released;
};

/// Brings a table's buckets to the compute stream, in order. For each: acquire, launch, release, refill.
class Uploads {
 public:
  /// Starts on the first two buckets.
  Uploads(const Pipeline& pipeline, const RawBuckets& table);
  Uploads(const Uploads&) = delete;
  Uploads& operator=(const Uploads&) = delete;
  ~Uploads() { pipeline_.drain(); }

  /// The next bucket, with its slices packed together.
  template <class Record>
  View<Record> acquire() {
    return {static_cast<const Record*>(await_current()), table_.bucket_size(current_)};
  }
  /// All kernels that read the acquired bucket have been launched.
  void release();
  /// Uploads one more bucket, if there is one. Call it after `release`: a wait binds to the event's latest
  /// record, and not to one that is yet to come.
  void refill();

 private:
  const void* await_current();

  const Pipeline& pipeline_;
  const RawBuckets& table_;
  std::array<Slot, 2> slots_;
  uint32_t current_ = 0;
  uint32_t uploaded_ = 0;
};

/// Where one step scatters its records: a slice for each bucket, in device memory.
struct Slices {
  void* records;
  uint32_t* sizes;  ///< They start at zero, and go on counting past the capacity.
  uint32_t buckets;
  uint32_t capacity;
  uint64_t span;
};

/// Takes slices from the compute stream to a table. For each of as many steps as there are buckets: acquire,
/// launch, submit.
class Downloads {
 public:
  Downloads(Pipeline& pipeline, RawBuckets& table);
  Downloads(const Downloads&) = delete;
  Downloads& operator=(const Downloads&) = delete;
  ~Downloads() { pipeline_.drain(); }

  Slices acquire();
  void submit();

 private:
  /// A host function: adds the staged sizes to the table.
  static void take_sizes(void* self);
  size_t sizes_bytes() const { return table_.buckets * sizeof(uint32_t); }
  size_t records_bytes() const { return table_.record_bytes * table_.buckets * table_.slice_capacity; }

  const Pipeline& pipeline_;
  RawBuckets& table_;
  std::array<Slot, 2> slots_;  ///< The records, then the sizes.
  std::shared_ptr<void> staged_sizes_;
  uint32_t step_ = 0;
};

/// Runs `pass` to make a table, and once more if a slice was too small.
RawBuckets write_table(Pipeline& pipeline, size_t record_bytes, uint64_t max_key,
                       const std::function<void(Downloads&)>& pass);

/// Items [first, first + size) of a pass, which one step works on.
struct Share {
  uint32_t first;
  uint32_t size;
};

/// The same for a pass that shares `items` equally among its steps. `launch` never gets an empty share.
RawBuckets write_table(Pipeline& pipeline, size_t record_bytes, uint64_t max_key, uint32_t items,
                       const std::function<void(Share, Slices)>& launch);

}  // namespace plot
