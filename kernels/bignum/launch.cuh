#pragma once

#include <climits>

#include "bignum/slot.cuh"

namespace BIGNUM_NAMESPACE {

constexpr int kBlockSize = 192;

/// Slot i runs `Function::apply(slot, i, arrays...)`.
template <class Function, class S, class... Arrays>
__global__ void __launch_bounds__(kBlockSize) element_wise_kernel(int width, size_t count, Arrays... arrays) {
  const S slot(width);
  const size_t index = size_t{blockIdx.x} * (blockDim.x / slot.width()) + threadIdx.x / slot.width();
  if (index < count) Function::apply(slot, index, arrays...);
}

inline bool is_valid(Layout layout) {
  const bool power_of_two = layout.lanes > 0 && (layout.lanes & (layout.lanes - 1)) == 0;
  return (layout.digit_bits == 32 || layout.digit_bits == 64) && power_of_two && layout.lanes <= kWarpSize;
}

template <class Function, class Digit, class... Arrays>
auto kernel_for(int lanes) {
  return lanes == kWarpSize ? element_wise_kernel<Function, Slot<Digit, true>, Arrays...>
                            : element_wise_kernel<Function, Slot<Digit, false>, Arrays...>;
}

template <class Function, class... Arrays>
cudaError_t launch_element_wise(Batch batch, Arrays... arrays) {
  if (!is_valid(batch.layout)) return cudaErrorInvalidValue;
  if (batch.count == 0) return cudaSuccess;

  const int lanes = batch.layout.lanes;
  const size_t blocks = (batch.count - 1) / (kBlockSize / lanes) + 1;
  if (blocks > INT_MAX) return cudaErrorInvalidValue;
  const size_t threads =
      blocks > 1 ? kBlockSize : (batch.count * lanes + kWarpSize - 1) / kWarpSize * kWarpSize;
  const auto kernel = batch.layout.digit_bits == 32 ? kernel_for<Function, uint32_t, Arrays...>(lanes)
                                                    : kernel_for<Function, uint64_t, Arrays...>(lanes);
  kernel<<<blocks, threads, 0, batch.stream>>>(lanes, batch.count, arrays...);
  return cudaGetLastError();
}

}  // namespace BIGNUM_NAMESPACE
