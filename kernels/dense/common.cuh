#pragma once

#include <cstdint>

#include "dense/dense.hpp"

// A planted variant is built in a namespace of its own.
#ifndef DENSE_NAMESPACE
#define DENSE_NAMESPACE dense
#endif

namespace DENSE_NAMESPACE {

constexpr int kWarpSize = 32;
constexpr unsigned kAllLanes = 0xffffffffU;
constexpr int kMaxBlockSize = 256;
constexpr int kLoadsInFlight = 4;

/// Column kernels give a block kWarpSize adjacent columns and up to this many warps to walk down them.
constexpr int kMaxTileHeight = 16;
constexpr int kRowsPerThread = 8;

constexpr int divide_up(int value, int divisor) { return value / divisor + (value % divisor != 0); }

/// How many workers to give `items`, at `each` a worker.
constexpr int workers_for(int items, int each, int most) {
  const int wanted = divide_up(items, each);
  return wanted < 1 ? 1 : (wanted > most ? most : wanted);
}

/// Whole warps, enough to cover a line of `size` elements in one unrolled step.
constexpr int block_size_for(int size) {
  return kWarpSize * workers_for(size, kWarpSize * kLoadsInFlight, kMaxBlockSize / kWarpSize);
}

template <class T>
bool is_valid(Matrix<T> matrix) {
  return matrix.rows >= 0 && matrix.cols >= 0 && matrix.stride >= matrix.cols;
}

template <class T>
__device__ T& element(Matrix<T> matrix, int row, int col) {
#ifdef PLANT_INDEX32
  return matrix.data[row * matrix.stride + col];
#else
  return matrix.data[static_cast<int64_t>(row) * matrix.stride + col];
#endif
}

}  // namespace DENSE_NAMESPACE
