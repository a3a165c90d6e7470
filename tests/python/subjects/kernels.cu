struct Range {
  int begin;
  int end;
};

__global__ void scale(const float* x, float* y, float factor, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) y[i] = factor * x[i];
}

namespace faulty {
template <int Extra>
__global__ void twice(float* x, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n + Extra) x[i] *= 2;
}
template __global__ void twice<1>(float*, int);
}  // namespace faulty

extern "C" __global__ void segment_sum(const double* x, long long step, Range range, double* sum) {
  *sum = 0;
  for (int i = range.begin; i < range.end; ++i) *sum += x[i * step];
}
