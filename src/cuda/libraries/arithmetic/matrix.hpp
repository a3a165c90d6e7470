#pragma once

#include <optional>
#include <string>

#include "cuda/libraries/arithmetic/values.hpp"
#include "device/routine_memory.hpp"

namespace warpfuzz::libraries {

using device::RoutineMemory;

/// These have the numbers of `cublasOperation_t` and `cusparseOperation_t`.
enum class Transposition : int { None, Transpose, ConjugateTranspose };

/// A matrix or vector in device memory, and the way in which a routine takes it.
struct Matrix {
  device::Operand stored;
  DataType type = DataType::F32;
  bool is_transposed = false;
  bool is_conjugated = false;
  bool is_reversed = false;  ///< It is a vector with a negative increment.

  static Matrix column_major(std::string name, const void* first, DataType type, int64_t rows,
                             int64_t columns, int64_t leading);
  static Matrix row_major(std::string name, const void* first, DataType type, int64_t rows, int64_t columns,
                          int64_t leading);
  /// It is one column.
  static Matrix vector(std::string name, const void* first, DataType type, int64_t count,
                       int64_t increment = 1);

  uint64_t rows() const { return is_transposed ? stored.columns : stored.rows; }
  uint64_t columns() const { return is_transposed ? stored.rows : stored.columns; }
  Matrix after(Transposition transposition) const;
  /// The matrix must not be reversed.
  Matrix some_rows(uint64_t first, uint64_t count) const;

  Values load(RoutineMemory& memory) const;
  void store(RoutineMemory& memory, Values values) const;
  /// Room for a result, once the matrix is known to lie within its allocation.
  Values zeros(RoutineMemory& memory) const;
};

/// A factor that the host gave by value, or that is read from device memory when the routine runs.
struct Scalar {
  Number value = 0;
  std::optional<Matrix> on_device;

  Number load(RoutineMemory& memory) const { return on_device ? on_device->load(memory).at(0) : value; }
};

}  // namespace warpfuzz::libraries
