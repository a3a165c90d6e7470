#pragma once

#include <climits>

#include "tfhe/common.hpp"

namespace TFHE_NAMESPACE {

struct BlockShape {
  int threads;
  size_t shared_bytes = 0;
  int items = 1;  ///< How many of a batch one block takes.
};

/// Launches `kernel(context, arguments...)` over a batch, in blocks of `shape_for(ring degree)`.
template <class Kernel, class... Arguments>
cudaError_t launch(Kernel kernel, BlockShape (*shape_for)(int), const Context& context, Batch batch,
                   Arguments... arguments) {
  if (!is_valid(context.parameters) || batch.count > INT_MAX) return cudaErrorInvalidValue;
  if (batch.count == 0) return cudaSuccess;
  const BlockShape shape = shape_for(context.parameters.ring_degree);
  const size_t blocks = (batch.count - 1) / shape.items + 1;
  kernel<<<blocks, shape.threads, shape.shared_bytes, batch.stream>>>(context, arguments...);
  return cudaGetLastError();
}

}  // namespace TFHE_NAMESPACE
