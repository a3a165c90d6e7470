namespace samples {

__device__ int factor = 3;

__device__ int tripled(int value) {
  int sum = 0;
  for (int i = 0; i < factor; ++i) sum += value;
  return sum;
}

}  // namespace samples
