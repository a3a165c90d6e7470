#pragma once

#include <cmath>

#include "dense/common.cuh"

// An operator reduces a line to finish(combine(identity, transform(x0), transform(x1), ...)), in any order.
namespace DENSE_NAMESPACE {

template <class T>
struct Sum {
  using Value = T;
  __device__ T identity() const { return 0; }
  __device__ T transform(T x) const { return x; }
  __device__ T combine(T a, T b) const { return a + b; }
  __device__ T finish(T total) const { return total; }
};

template <class T>
struct Min : Sum<T> {
  __device__ T identity() const { return INFINITY; }
  __device__ T combine(T a, T b) const { return a < b || a != a ? a : b; }
};

template <class T>
struct Max : Sum<T> {
  __device__ T identity() const { return -INFINITY; }
  __device__ T combine(T a, T b) const { return a > b || a != a ? a : b; }
};

template <class T>
struct L0Norm : Sum<T> {
  __device__ T transform(T x) const { return x != 0; }
};

template <class T>
struct L1Norm : Sum<T> {
  __device__ T transform(T x) const { return fabs(x); }
};

template <class T>
struct L2Norm : Sum<T> {
  __device__ T transform(T x) const { return x * x; }
  __device__ T finish(T total) const { return sqrt(total); }
};

template <class T>
struct LInfNorm : Max<T> {
  __device__ T identity() const { return 0; }
  __device__ T transform(T x) const { return fabs(x); }
};

/// Out of line, as pow is too long to repeat in each unrolled loop.
template <class T>
__device__ __noinline__ T power_of_magnitude(T x, T p) {
  return pow(fabs(x), p);
}

template <class T>
struct LpNorm : Sum<T> {
  T p;
  __device__ T transform(T x) const { return power_of_magnitude(x, p); }
  __device__ T finish(T total) const { return power_of_magnitude(total, 1 / p); }
};

/// Calls `launch` with the operator that `reduction` names, and returns the launch's status.
template <class T, class Launch>
cudaError_t launch_with_operator(Reduction<T> reduction, Launch launch) {
  switch (reduction.op) {
    case Operator::Sum: launch(Sum<T>{}); break;
    case Operator::Min: launch(Min<T>{}); break;
    case Operator::Max: launch(Max<T>{}); break;
    case Operator::L0Norm: launch(L0Norm<T>{}); break;
    case Operator::L1Norm: launch(L1Norm<T>{}); break;
    case Operator::L2Norm: launch(L2Norm<T>{}); break;
    case Operator::LInfNorm: launch(LInfNorm<T>{}); break;
    case Operator::LpNorm:
      if (!(reduction.p > 0) || std::isinf(reduction.p)) return cudaErrorInvalidValue;
      launch(LpNorm<T>{{}, reduction.p});
      break;
    default: return cudaErrorInvalidValue;
  }
  return cudaGetLastError();
}

}  // namespace DENSE_NAMESPACE
