#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "sparse/matrix.hpp"

#define SPARSE_TRY(call)                    \
  do {                                      \
    const cudaError_t tried = (call);       \
    if (tried != cudaSuccess) return tried; \
  } while (false)

/// What the launchers share.
namespace sparse {

constexpr uint32_t kBlockSize = 128;

constexpr uint32_t blocks_for(uint64_t threads) { return (threads + kBlockSize - 1) / kBlockSize; }

inline bool is_valid(const Pattern& pattern) {
  return pattern.rows <= kMaxCount && pattern.entries <= kMaxCount;
}

/// Device memory for the length of a launcher's call. Freeing it waits for the kernels that use it.
template <class T>
class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (data_ != nullptr) cudaFree(data_);
  }

  cudaError_t allocate(size_t count) { return cudaMalloc(&data_, count * sizeof(T)); }
  cudaError_t allocate_zeroed(size_t count) {
    SPARSE_TRY(allocate(count));
    return cudaMemset(data_, 0, count * sizeof(T));
  }
  T* data() const { return static_cast<T*>(data_); }

 private:
  void* data_ = nullptr;
};

/// Writes `count + 1` offsets: the sum of the lengths before each. The two arrays may be one.
cudaError_t scan_lengths(const uint32_t* lengths, uint32_t count, uint32_t* offsets);

}  // namespace sparse
