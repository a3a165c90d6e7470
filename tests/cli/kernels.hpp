#pragma once

#include <cstdint>

/// Tiny kernels, most of them with a fault, for testing the commands.
namespace sample {

/// Doubles `x[0]` to `x[threads - 1]`.
void launch_halve(int* x);
void launch_twice(int* x, int threads);
/// Copies the first column; the offset of a row is computed in 32 bits.
void launch_first_column(const int* matrix, int rows, int stride, int* column);
/// Writes out of bounds if given two particular keys.
void launch_locked(uint32_t first_key, uint32_t second_key, int* out);
/// Takes several instructions for each turn.
void launch_count_to(uint64_t turns, uint64_t* out);

}  // namespace sample
