#pragma once

#include "cuda/libraries/arithmetic/matrix.hpp"

/// The routines on dense matrices. As in BLAS, an operand whose factor is zero is not read.
namespace warpfuzz::libraries {

/// The matrices that one operand has in the products of a batch.
struct Batch {
  Matrix first;
  int64_t stride = 0;         ///< It counts elements.
  bool has_pointers = false;  ///< The address in `first` is that of an array of the matrices' addresses.
};

enum class Activation : uint8_t { None, Relu, Gelu };

/// `d = activation(alpha * a * b + beta * c + bias)`, for each of `count` sets of matrices.
struct Product {
  Scalar alpha;
  Scalar beta;
  Batch a;
  Batch b;
  Batch c;
  std::optional<Batch> d;  ///< Without it, the result replaces `c`.
  int64_t count = 1;
  std::optional<Batch> bias;  ///< It is a column, which is added to each of the result's.
  Activation activation = Activation::None;

  void operator()(RoutineMemory& memory) const;
};

/// `c = alpha * a + beta * b`.
struct Sum {
  Scalar alpha;
  Matrix a;
  Scalar beta;
  Matrix b;
  Matrix c;

  void operator()(RoutineMemory& memory) const;
};

}  // namespace warpfuzz::libraries
