#pragma once

#include <cstddef>

namespace buggy {

inline constexpr int kThreads = 64;

/// Copies n values. Reads past the end if `skip` is over 2, and writes past it if `pad` is over 4.
void launch_copy(const int* in, int* out, int n, int skip, int pad);
/// Adds one to `out[first]` and to `out[second]`, by lines that read the same.
void launch_bump(int* out, int first, int second);
/// Reverses 2 * kThreads values. It has no barrier if `hurried`, and drops one value if `key` is over 40.
void launch_reverse(const int* in, int* out, bool hurried, int key);
/// Races on two arrays of shared memory, and then writes to `out[thread + shift]`.
void launch_exchange(int* out, int shift);
/// Leaves the number of the block that came last.
void launch_last_block(int* out, int blocks);
/// Asks for that much dynamic shared memory.
void launch_greedy(int* out, size_t bytes);

}  // namespace buggy
