#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "sparse/matrix.hpp"

/// The steps of a product. Each launcher only enqueues its kernel.
namespace sparse {

constexpr uint32_t kWarpSize = 32;
constexpr uint32_t kMaxWarps = 32;
constexpr int kSizeClasses = 6;  ///< Class 0 is the largest.
/// No pass declares more shared memory than this, besides its budget.
constexpr uint32_t kStaticSharedBytes = 256;

/// What the analysis finds for a row of A, from the rows of B that it selects.
struct RowFacts {
  uint32_t products;  ///< It saturates. If there are none, the other fields mean nothing.
  uint32_t longest;
  uint32_t first_column;
  uint32_t span;  ///< From the first column to just past the last.
};

struct Factors {
  Pattern a;
  Pattern b;
  RowFacts* facts;
  /// For each row of the product: a bound on its length after the analysis, and the length itself after the
  /// symbolic pass.
  uint32_t* lengths;
};

/// What a block has for accumulating a row.
struct Budget {
  uint32_t shared_bytes;
  uint32_t value_bytes;  ///< 0 in the symbolic pass.
  uint32_t dense_spread;
  uint32_t window_columns;
};

struct ClassBudgets {
  Budget of[kSizeClasses];
};

/// What sorting the rows into classes adds up. It starts zeroed.
struct Census {
  uint32_t rows[kSizeClasses];
  unsigned long long entries;
  unsigned long long largest_spill;  ///< In bytes, like `total_spill`.
  unsigned long long total_spill;
};

/// Tables in global memory, for rows that outgrow shared memory. Only class 0 has such rows.
struct Pool {
  char* memory;
  uint32_t* in_use;
  size_t table_bytes;
  uint32_t tables;
};

/// The rows of one size class. Each gets a block.
struct Batch {
  const uint32_t* rows;
  uint32_t row_count;
  uint32_t threads;
  Budget budget;
  Pool pool;
};

cudaError_t analyse_rows(const Factors& factors);

/// Lists the rows that a pass has work for. Class k's list starts at `lists + k * a.rows`.
cudaError_t classify_rows(const Factors& factors, const ClassBudgets& budgets, uint32_t* lists,
                          Census* census);

/// The symbolic pass.
cudaError_t count_rows(const Factors& factors, const Batch& batch, cudaStream_t stream);

/// The numeric pass. `c.offsets` is already written.
template <class T>
cudaError_t fill_rows(const Factors& factors, const T* a_values, const T* b_values, Result<T> c,
                      const Batch& batch, cudaStream_t stream);

}  // namespace sparse
