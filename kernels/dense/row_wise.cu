#include "dense/collectives.cuh"
#include "dense/operators.cuh"

// Softmax and arg-max, with one block for each row.
namespace DENSE_NAMESPACE {

template <class T>
struct SumOfExponentials : Sum<T> {
  T shift;
  __device__ T transform(T x) const { return exp(x - shift); }
};

template <class T>
struct Candidate {
  T value;
  unsigned col;
};

template <class T>
__device__ Candidate<T> exchange_lanes(Candidate<T> candidate, int distance) {
  return {exchange_lanes(candidate.value, distance), exchange_lanes(candidate.col, distance)};
}

template <class T>
struct ArgMax {
  using Value = Candidate<T>;

  /// Its column loses every tie, and reads as -1.
  __device__ Value identity() const { return {-INFINITY, ~0U}; }
  __device__ Value transform(Value x) const { return x; }
  __device__ Value combine(Value a, Value b) const {
    return beats(a.value, b.value) || (!beats(b.value, a.value) && a.col < b.col) ? a : b;
  }
  __device__ static bool beats(T a, T b) { return a > b || (a != a && b == b); }
};

template <class T>
__global__ void softmax_kernel(Matrix<const T> in, Matrix<T> out) {
  const int row = blockIdx.x;
  const unsigned cols = in.cols;
  const auto load = [&](int col) { return element(in, row, col); };
  const auto reduce_row = [&](auto op) {
    return reduce_block(op, reduce_strided(op, threadIdx.x, cols, blockDim.x, load));
  };

  const SumOfExponentials<T> exponentials{{}, reduce_row(Max<T>{})};
  const T scale = 1 / reduce_row(exponentials);
#pragma unroll 1
  for (unsigned col = threadIdx.x; col < cols; col += blockDim.x) {
    element(out, row, col) = exponentials.transform(load(col)) * scale;
  }
}

template <class T>
__global__ void arg_max_kernel(Matrix<const T> in, int* out) {
  const int row = blockIdx.x;
  const auto load = [&](unsigned col) { return Candidate<T>{element(in, row, col), col}; };
  const ArgMax<T> op;
  const Candidate<T> best = reduce_block(op, reduce_strided(op, threadIdx.x, in.cols, blockDim.x, load));
  if (threadIdx.x == 0) out[row] = best.col;
}

template <class T>
cudaError_t softmax(Matrix<const T> in, Matrix<T> out, cudaStream_t stream) {
  if (!is_valid(in) || !is_valid(out) || in.rows != out.rows || in.cols != out.cols)
    return cudaErrorInvalidValue;
  if (in.rows == 0 || in.cols == 0) return cudaSuccess;
  softmax_kernel<<<in.rows, block_size_for(in.cols), 0, stream>>>(in, out);
  return cudaGetLastError();
}

template <class T>
cudaError_t arg_max(Matrix<const T> in, int* out, cudaStream_t stream) {
  if (!is_valid(in)) return cudaErrorInvalidValue;
  if (in.rows == 0) return cudaSuccess;
  arg_max_kernel<<<in.rows, block_size_for(in.cols), 0, stream>>>(in, out);
  return cudaGetLastError();
}

template cudaError_t softmax(Matrix<const float>, Matrix<float>, cudaStream_t);
template cudaError_t softmax(Matrix<const double>, Matrix<double>, cudaStream_t);
template cudaError_t arg_max(Matrix<const float>, int*, cudaStream_t);
template cudaError_t arg_max(Matrix<const double>, int*, cudaStream_t);

}  // namespace DENSE_NAMESPACE
