#include "tfhe/launch.cuh"
#include "tfhe/ntt.cuh"

namespace TFHE_NAMESPACE {

constexpr int kBlockSize = kMaxRingDegree / kValuesPerThread;

/// Moves a team's polynomial of a batch in and out of shared memory. Spare teams in the last block work on
/// zeros, so that they meet the others at the barriers.
class Item {
 public:
  __device__ Item(const Team& team, size_t count)
      : team_(team),
        index_(size_t{blockIdx.x} * (kMaxRingDegree / team.degree()) + team.index()),
        present_(index_ < count) {}

  template <class T>
  __device__ void load(const T* polynomials) const {
    for (int i = 0; i < kValuesPerThread; ++i) team_.value(i) = present_ ? lift(polynomials[offset(i)]) : 0;
  }

  template <class T>
  __device__ void store(T* polynomials) const {
    if (!present_) return;
    for (int i = 0; i < kValuesPerThread; ++i) lower(team_.value(i), polynomials[offset(i)]);
  }

 private:
  __device__ size_t offset(int i) const { return index_ * team_.degree() + team_.position(i); }
  __device__ static Field lift(Field value) { return value; }
  __device__ static Field lift(int32_t value) { return from_signed(value); }
  __device__ static Field lift(Torus value) { return from_signed(static_cast<int32_t>(value)); }
  __device__ static void lower(Field value, Field& out) { out = value; }
  __device__ static void lower(Field value, Torus& out) { out = to_torus(value); }

  const Team& team_;
  size_t index_;
  bool present_;
};

__global__ void twiddles_kernel(Context context, Field* twiddles) {
  const uint32_t degree = context.parameters.ring_degree;
  const uint32_t node = threadIdx.x;
  const Field psi = power(kRoot, (1U << 31) / degree);
  const uint32_t exponent = __brev(node) >> (32 - log2_of(degree));
  twiddles[node] = node == 0 ? kPrime - (kPrime - 1) / degree : power(psi, exponent);
  twiddles[degree + node] = power(psi, 2 * degree - exponent);
}

template <class T>
__global__ void __launch_bounds__(kBlockSize)
    forward_ntt_kernel(Context context, size_t count, const T* in, Field* out) {
  const Team team(context);
  const Item item(team, count);
  item.load(in);
  team.forward();
  item.store(out);
}

__global__ void __launch_bounds__(kBlockSize)
    inverse_ntt_kernel(Context context, size_t count, const Field* in, Field* out) {
  const Team team(context);
  const Item item(team, count);
  item.load(in);
  team.inverse();
  item.store(out);
}

__global__ void __launch_bounds__(kBlockSize)
    negacyclic_product_kernel(Context context, size_t count, const int32_t* a, const Torus* b, Torus* out) {
  const Team team(context);
  const Item item(team, count);
  item.load(a);
  team.forward();
  Field factors[kValuesPerThread];
  for (int i = 0; i < kValuesPerThread; ++i) factors[i] = team.value(i);
  item.load(b);
  team.forward();
  for (int i = 0; i < kValuesPerThread; ++i) team.value(i) = multiply(team.value(i), factors[i]);
  team.inverse();
  item.store(out);
}

static BlockShape thread_per_node(int degree) { return {degree}; }

static BlockShape team_per_item(int degree) {
  return {kBlockSize, kMaxRingDegree * sizeof(Field), kMaxRingDegree / degree};
}

cudaError_t make_twiddles(const Parameters& parameters, cudaStream_t stream, Field* twiddles) {
  return launch(twiddles_kernel, thread_per_node, {parameters}, {1, stream}, twiddles);
}

cudaError_t forward_ntt(const Context& context, Batch batch, const Field* in, Field* out) {
  return launch(forward_ntt_kernel<Field>, team_per_item, context, batch, batch.count, in, out);
}

cudaError_t inverse_ntt(const Context& context, Batch batch, const Field* in, Field* out) {
  return launch(inverse_ntt_kernel, team_per_item, context, batch, batch.count, in, out);
}

cudaError_t transform_key(const Context& context, Batch batch, const Torus* polynomials, Field* out) {
  return launch(forward_ntt_kernel<Torus>, team_per_item, context, batch, batch.count, polynomials, out);
}

cudaError_t negacyclic_product(const Context& context, Batch batch, const int32_t* a, const Torus* b,
                               Torus* out) {
  return launch(negacyclic_product_kernel, team_per_item, context, batch, batch.count, a, b, out);
}

}  // namespace TFHE_NAMESPACE
