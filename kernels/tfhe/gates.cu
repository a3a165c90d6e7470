#include "tfhe/bootstrap.cuh"

namespace TFHE_NAMESPACE {

/// What a gate bootstraps: its two inputs with these weights, and so many eighths added to the body.
struct Weights {
  int8_t first, second, eighths;
};

/// In the order of `GateKind`. A multiplexer is the sum of (a and b), ((not a) and c) and 1/8.
__constant__ const Weights kWeights[] = {{-1, -1, 1},  {1, 1, -1},  {1, 1, 1},   {-1, -1, -1}, {2, 2, 2},
                                         {-2, -2, -2}, {-1, 1, -1}, {1, -1, -1}, {-1, 1, 1},   {1, -1, 1}};

/// An LWE sample whose words are computed as they are read.
struct Combination {
  Weights weights;
  const Torus* first;
  const Torus* second;
  int dimension;

  __device__ Torus operator[](int word) const {
    const Torus constant = word == dimension ? weights.eighths * kEighth : 0;
    return weights.first * first[word] + weights.second * second[word] + constant;
  }
};

__device__ void copy_scaled(const Torus* in, Torus factor, int dimension, Torus* out) {
  for (int word = threadIdx.x; word <= dimension; word += blockDim.x) out[word] = factor * in[word];
}

/// Puts the accumulator's constant term in the shared extracted sample, or adds it as a multiplexer's second.
__device__ void extract_term(int degree, bool second) {
  Torus* const extracted = shared_extracted(degree);
  for (int at = threadIdx.x; at <= degree; at += blockDim.x) {
    Torus word = extracted_word(shared_accumulator(degree), at, degree);
    if (second) word += extracted[at] + (at == degree ? kEighth : 0);
    extracted[at] = word;
  }
  __syncthreads();
}

/// Barriers lie between the last read of an input and the first write of the output, so they may be one wire.
__global__ void __launch_bounds__(kMaxBootstrapThreads, 2)
    gate_kernel(Context context, const Gate* gates, Torus* wires) {
  const Gate& gate = gates[blockIdx.x];
  const int degree = context.parameters.ring_degree, dimension = context.parameters.lwe_dimension;
  const auto wire = [&](size_t index) { return wires + index * (dimension + 1); };
  if (gate.kind == GateKind::Not || gate.kind == GateKind::Copy) {
    copy_scaled(wire(gate.inputs[0]), gate.kind == GateKind::Not ? -1 : 1, dimension, wire(gate.output));
    return;
  }

  const int terms = gate.kind == GateKind::Mux ? 2 : 1;
#pragma unroll 1
  for (int term = 0; term < terms; ++term) {
    const GateKind kind = terms == 1 ? gate.kind : term == 0 ? GateKind::And : GateKind::AndNY;
    rotate_blindly(context, Combination{kWeights[static_cast<int>(kind)], wire(gate.inputs[0]),
                                        wire(gate.inputs[1 + term]), dimension});
    extract_term(degree, term == 1);
  }
  switch_key(context, shared_extracted(degree), wire(gate.output));
}

cudaError_t apply_gates(const Context& context, Batch batch, const Gate* gates, Torus* wires) {
  return launch(gate_kernel, two_teams, context, batch, gates, wires);
}

}  // namespace TFHE_NAMESPACE
