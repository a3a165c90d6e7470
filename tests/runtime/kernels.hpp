#pragma once

#include <cuda_runtime_api.h>

/// Each function launches one kernel with `<<<>>>`, and leaves its error for `cudaGetLastError`.
namespace kernels {

void fill(int* data, int count, int value, cudaStream_t stream = nullptr);
/// Fills every `stride`th element from `data` on, `count` in all.
void fill_strided(int* data, int count, int stride, int value, cudaStream_t stream);
/// Sets one element of each, in that order.
void fill_two(int* first, int* second, int value, cudaStream_t stream);
void copy(int* to, const int* from, int count, cudaStream_t stream = nullptr);
/// `to[i] = from[indices[i]]`, or `to[indices[i]] = value`.
void gather(int* to, const int* from, const int* indices, int count, cudaStream_t stream);
void scatter(int* to, const int* indices, int count, int value, cudaStream_t stream);
void add_atomically(int* counter, cudaStream_t stream);
/// Stores `value`, and after a fence sets the volatile flag.
void publish(int* data, int* flag, int value, cudaStream_t stream);
/// Waits for the flag, and copies the value.
void consume(int* to, const int* data, int* flag, cudaStream_t stream);
/// For each turn from 1 on, waits until `*wanted` has reached the turn less `lead`, and stores the turn in
/// `*given`.
void take_turns(int* wanted, int* given, int lead, int turns, cudaStream_t stream);
/// Polls the flag at most `tries` times, and stores what it saw last.
void poll_briefly(int* seen, int* flag, int tries, cudaStream_t stream);
/// The same as `consume`, but it reads the value before it waits.
void consume_early(int* to, const int* data, int* flag, cudaStream_t stream);
/// Every block waits for the flag.
void wait_in_blocks(int* flag, unsigned blocks, unsigned threads, cudaStream_t stream);
void use_heap();
/// Stores the address of a block from the device's heap.
void allocate_from_heap(void** block);
/// Needs some 150 registers for each thread.
void keep_many_values(int* data, unsigned threads);
void print(int value);
void trap();
/// The same in a kernel that seems to come from a system header.
void trap_in_library();
/// Adds the `__constant__` step to each element of the `__device__` table and to the `__managed__` total.
void step_variables();

void nothing(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr);
void bounded_to_128(unsigned threads);

// For functions that take a kernel or a symbol.
const void* fill_kernel();
const void* nothing_kernel();
const void* kernel_with_4096_shared_bytes();
const void* table_symbol();  ///< int[4], at first {1, 2, 3, 4}.
const void* step_symbol();   ///< int, at first 10.
int& managed_total();        ///< At first 5.

}  // namespace kernels
