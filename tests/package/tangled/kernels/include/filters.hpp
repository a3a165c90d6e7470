#pragma once

/// Each of `count` threads writes the sum of the definitions that the build gives the kernels.
void write_definitions(int* out, int count);
