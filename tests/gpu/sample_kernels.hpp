#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

/// Each function launches one kernel. None can run for ever.
namespace samples {

/// to[i] = from[i + shift] + 1 for i below `count`.
void add_one(int* to, const int* from, int count, int64_t shift = 0, cudaStream_t stream = nullptr);
void store(int* to, int64_t index, int value, cudaStream_t stream = nullptr);
void store_through(int* const* pointer, int value);
/// Stores when that much time has passed, or as soon as `*stop` is not zero. `stop` may be null.
void store_later(int* to, int value, int milliseconds, const int* stop = nullptr,
                 cudaStream_t stream = nullptr);
void assert_zero(int value);
void print(int value);
/// Adds the `__constant__` step to the `__device__` total, and gives the address of another variable, which
/// holds 7.
void step_variables(int** address);
const void* step_symbol();
const void* total_symbol();
/// The sum of 0 to `count` - 1, by way of device `malloc`.
void sum_on_heap(int* sum, int count);
/// Every block of the largest cooperative grid counts itself, and then copies the count. Returns the blocks.
int count_blocks(int* count, int* seen, int max_blocks);
/// Passes a value through the last word of that much dynamic shared memory.
void through_shared(int* to, int value, int bytes);
/// Gives 1 only for the bytes 3, 1, 4, 1, 5, 9, through a branch for each.
void unlock(int* opened, const uint8_t* digits);
/// Triples a value by a function of another object file.
void triple(int* value);

const void* add_one_stub();

}  // namespace samples
