#pragma once

__device__ void store_sum(int* out, int sum);
int imported_definition();
