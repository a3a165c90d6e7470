#pragma once

namespace launch {

/// Each launcher takes a buffer of this many elements.
inline constexpr int kElements = 64;

void put(int* x, int index);
void race(int* x);
void race_in_header(int* x);
void lack_one_barrier(int* x);
void fail_an_assertion();
/// Runs until someone ends it.
void count_for_ever(int* x);
/// Allocates a gibibyte, and writes to each of its pages.
void touch_a_gibibyte();
/// Nothing calls it, so its three kernels are never launched.
void fill_each_type(void* x);

}  // namespace launch
