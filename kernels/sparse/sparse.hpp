#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>

#include "sparse/matrix.hpp"

/// The launchers, for T = float and double. Each works on the legacy default stream, and returns
/// cudaErrorInvalidValue for shapes or settings that make no sense.
namespace sparse {

/// How a product uses the device. No setting changes the result, but for the order of additions. The sizes
/// are upper limits, which the device's own may lower.
struct Tuning {
  static constexpr uint32_t kMinSharedBytes = 32;

  /// For a block of the largest size class. Each further class has half as much of both.
  uint32_t warps = 32;
  uint32_t shared_bytes = UINT32_MAX;
  /// How many blocks can have spilled to global memory at once. Others wait for a table.
  uint32_t global_tables = UINT32_MAX;
  /// A row is dense if its columns span at most this many times their number. 0 means never.
  uint32_t dense_spread = 6;
  /// The columns that a dense row accumulates at a time.
  uint32_t window_columns = UINT32_MAX;
};

/// Is told the number of entries in a product, once that is known.
template <class T>
using Allocate = std::function<Result<T>(uint32_t entries)>;

/// Computes a x b and waits for it. Entries that cancel stay, as zeros. A product with more than kMaxCount
/// entries gives cudaErrorMemoryAllocation.
template <class T>
cudaError_t spgemm(Matrix<T> a, Matrix<T> b, const Allocate<T>& allocate, const Tuning& tuning);

template <class T>
cudaError_t transpose(Matrix<T> in, Result<T> out);

/// y = a x. `lanes` share each row: a power of two up to 32, or 0 for as many as suit the mean row.
/// That may be a whole block.
template <class T>
cudaError_t spmv(Matrix<T> a, const T* x, T* y, uint32_t lanes);

}  // namespace sparse
