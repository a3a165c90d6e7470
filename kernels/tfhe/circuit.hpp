#pragma once

#include <vector>

#include "tfhe/tfhe.hpp"

namespace tfhe {

struct Step {
  Gate gate;
  size_t stream;  ///< An index into `Circuit::streams`.
};

struct Circuit {
  std::vector<Step> steps;
  std::vector<cudaStream_t> streams;
  size_t batch_limit = 1;  ///< The most gates in one launch.
};

/// Runs the steps on LWE samples in host memory, with the effect of running them in order, and waits for the
/// results. The context's tables must be complete. Returns cudaErrorInvalidValue, and changes nothing, if a
/// step names a kind, wire or stream that does not exist.
cudaError_t evaluate(const Context& context, const Circuit& circuit, std::vector<Torus>& wires);

}  // namespace tfhe
