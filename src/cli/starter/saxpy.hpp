#pragma once

/// y = a * x + y, for `n` elements in device memory.
void saxpy(int n, float a, const float* x, float* y);
