#pragma once

#include <cuda_runtime_api.h>

namespace libraries {

void fill(float* data, int count, float value, cudaStream_t stream = nullptr);
void copy_one(float* to, const float* from, cudaStream_t stream);
/// Stores `value` once the flag is nonzero.
void store_after_flag(float* to, float value, const float* flag, cudaStream_t stream);

}  // namespace libraries
