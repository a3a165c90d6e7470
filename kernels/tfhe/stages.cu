#include "tfhe/bootstrap.cuh"

// The stages of a bootstrap as kernels of their own, with a block for each item.
namespace TFHE_NAMESPACE {

__global__ void decompose_kernel(Context context, const Torus* polynomials, int32_t* digits) {
  const Gadget gadget(context.parameters.gadget);
  const size_t degree = context.parameters.ring_degree, item = blockIdx.x;
  const Torus word = polynomials[item * degree + threadIdx.x];
#pragma unroll 1
  for (int level = 0; level < gadget.levels(); ++level) {
    digits[(item * gadget.levels() + level) * degree + threadIdx.x] = gadget.digit(word, level);
  }
}

__global__ void __launch_bounds__(kMaxBootstrapThreads)
    external_product_kernel(Context context, const Torus* in, Torus* out) {
  const Team team(context);
  const size_t first = (size_t{blockIdx.x} * 2 + team.index()) * team.degree();
  Torus words[kValuesPerThread];
  for (int i = 0; i < kValuesPerThread; ++i) words[i] = in[first + team.position(i)];
  multiply_by_tgsw(team, Gadget(context.parameters.gadget), context.bootstrapping_key, words);
  for (int i = 0; i < kValuesPerThread; ++i) out[first + team.position(i)] = words[i];
}

__global__ void __launch_bounds__(kMaxBootstrapThreads)
    blind_rotate_kernel(Context context, const Torus* samples, Torus* ring_samples) {
  const int degree = context.parameters.ring_degree;
  const size_t item = blockIdx.x;
  rotate_blindly(context, samples + item * (context.parameters.lwe_dimension + 1));
  for (int at = threadIdx.x; at < 2 * degree; at += blockDim.x) {
    ring_samples[item * 2 * degree + at] = shared_accumulator(degree)[at];
  }
}

__global__ void extract_kernel(Context context, const Torus* ring_samples, Torus* extracted) {
  const int degree = context.parameters.ring_degree;
  const size_t item = blockIdx.x;
  for (int at = threadIdx.x; at <= degree; at += blockDim.x) {
    extracted[item * (degree + 1) + at] = extracted_word(ring_samples + item * 2 * degree, at, degree);
  }
}

__global__ void __launch_bounds__(kMaxRingDegree)
    key_switch_kernel(Context context, const Torus* extracted, Torus* samples) {
  const size_t item = blockIdx.x;
  switch_key(context, extracted + item * (context.parameters.ring_degree + 1),
             samples + item * (context.parameters.lwe_dimension + 1));
}

static BlockShape thread_per_coefficient(int degree) { return {degree}; }

cudaError_t decompose(const Context& context, Batch batch, const Torus* polynomials, int32_t* digits) {
  return launch(decompose_kernel, thread_per_coefficient, context, batch, polynomials, digits);
}

cudaError_t external_product(const Context& context, Batch batch, const Torus* in, Torus* out) {
  return launch(external_product_kernel, two_teams, context, batch, in, out);
}

cudaError_t blind_rotate(const Context& context, Batch batch, const Torus* samples, Torus* ring_samples) {
  return launch(blind_rotate_kernel, two_teams, context, batch, samples, ring_samples);
}

cudaError_t extract(const Context& context, Batch batch, const Torus* ring_samples, Torus* extracted) {
  return launch(extract_kernel, thread_per_coefficient, context, batch, ring_samples, extracted);
}

cudaError_t key_switch(const Context& context, Batch batch, const Torus* extracted, Torus* samples) {
  return launch(key_switch_kernel, thread_per_coefficient, context, batch, extracted, samples);
}

}  // namespace TFHE_NAMESPACE
