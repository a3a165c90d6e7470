#pragma once

#include "cuda/libraries/arithmetic/matrix.hpp"

/// The routines on sparse matrices. An offset or index that lies outside its matrix is `out-of-bounds`.
namespace warpfuzz::libraries {

/// These have the numbers of `cusparseFormat_t`.
enum class SparseFormat : uint8_t { Csr = 1, Csc = 2, Coo = 3 };

/// A sparse matrix in device memory.
struct SparseMatrix {
  SparseFormat format = SparseFormat::Csr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t entries = 0;
  const void* outer = nullptr;  ///< These are the offsets, or in COO the row indices.
  const void* inner = nullptr;
  const void* values = nullptr;
  size_t index_bytes = 4;
  int index_base = 0;
  DataType type = DataType::F32;
};

/// Its row and column count from 0.
struct Entry {
  int64_t row;
  int64_t column;
  Number value;
};

/// `c = alpha * a * b + beta * c`. It reads only those rows of `b` that an entry of `a` names.
struct SparseProduct {
  Scalar alpha;
  SparseMatrix a;
  Transposition of_a;
  Matrix b;
  Scalar beta;
  Matrix c;

  void operator()(RoutineMemory& memory) const;
};

/// The entries of the product of two CSR matrices, sorted by row and column. Those that cancel stay.
std::vector<Entry> multiply_sparse(RoutineMemory& memory, const SparseMatrix& a, const SparseMatrix& b);
/// Fills the arrays of a CSR matrix with sorted entries, each times `factor`.
void store_sparse(RoutineMemory& memory, const SparseMatrix& c, std::span<const Entry> entries,
                  Number factor);

}  // namespace warpfuzz::libraries
