#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <vector>

namespace plot {

/// A CUDA call has failed, or with cudaErrorInvalidValue, an argument makes no sense.
struct Error : std::runtime_error {
  Error(cudaError_t code, const char* what) : std::runtime_error(what), status(code) {}
  cudaError_t status;
};
void check(cudaError_t status, const char* what);
inline void require(bool holds, const char* what) {
  check(holds ? cudaSuccess : cudaErrorInvalidValue, what);
}

/// Elements in device memory.
template <class T>
struct View {
  const T* data;
  uint32_t size;
};

/// Null for no bytes.
std::shared_ptr<void> allocate_on_device(size_t bytes);

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(size_t size = 0) : memory_(allocate_on_device(size * sizeof(T))), size_(size) {}

  T* data() const { return static_cast<T*>(memory_.get()); }
  size_t size() const { return size_; }
  View<T> view() const { return {data(), static_cast<uint32_t>(size_)}; }
  void truncate(size_t size) { size_ = size; }

 private:
  std::shared_ptr<void> memory_;
  size_t size_;
};

constexpr uint32_t kMaxBuckets = 128;

/// How work is cut up. No result depends on it: a pass that overflows a capacity counts what it would have
/// needed, and is repeated with that.
struct Layout {
  uint32_t buckets = 1;         ///< From 1 to kMaxBuckets. A bucket has as many slices.
  uint32_t slice_capacity = 0;  ///< Records.
  uint32_t pair_capacity = 0;   ///< Matches in one table.
};

/// Three non-blocking streams, and the pinned memory that tables live in. It must outlive those tables.
class Pipeline {
 public:
  /// Waits for the device, since its streams are not ordered after the caller's uploads.
  explicit Pipeline(const Layout& layout);

  const Layout& layout() const { return layout_; }
  cudaStream_t compute() const { return compute_.get(); }
  cudaStream_t upload() const { return upload_.get(); }
  cudaStream_t download() const { return download_.get(); }

  /// Waits for all three streams, and gives the first error.
  cudaError_t drain() const;
  /// The same, but throws, also for a launch that was refused.
  void finish() const;

  /// Pinning is slow, so a block is kept for reuse when its last user lets go.
  std::shared_ptr<void> pinned(size_t bytes);

  template <class T>
  DeviceArray<T> zeros(size_t size) const {
    DeviceArray<T> array(size);
    if (size != 0) check(cudaMemsetAsync(array.data(), 0, size * sizeof(T), compute()), "a memset");
    return array;
  }

  /// Waits for the compute stream.
  template <class T>
  std::vector<T> fetch(const DeviceArray<T>& array) const {
    std::vector<T> values(array.size());
    copy_to_host(values.data(), array.data(), array.size() * sizeof(T));
    return values;
  }

 private:
  struct PinnedBlock {
    std::shared_ptr<void> memory;
    size_t bytes;
  };

  void copy_to_host(void* to, const void* from, size_t bytes) const;

  Layout layout_;
  std::shared_ptr<CUstream_st> compute_;
  std::shared_ptr<CUstream_st> upload_;
  std::shared_ptr<CUstream_st> download_;
  std::vector<PinnedBlock> pinned_;  ///< Smallest first.
};

}  // namespace plot
