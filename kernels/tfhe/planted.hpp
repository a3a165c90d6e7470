#pragma once

#include "tfhe/circuit.hpp"

/// No barrier separates the loads of an in-place transform from its stores.
namespace tfhe::ntt_barrier {
cudaError_t apply_gates(const Context& context, Batch batch, const Gate* gates, Torus* wires);
}

/// The wires are in managed memory, where the host puts a gate's inputs while earlier gates are running.
namespace tfhe::managed_touch {
cudaError_t evaluate(const Context& context, const Circuit& circuit, std::vector<Torus>& wires);
}
