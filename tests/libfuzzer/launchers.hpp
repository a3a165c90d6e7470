#pragma once

/// Each launches a sound kernel. What goes wrong is in the host code of the same file.
namespace sample {

/// Doubles the first cell of the last row, whose offset the host computes in 32 bits.
void launch_on_last_row(int* matrix, int rows, int stride);

/// Keeps a block count for each part in a host array, which has room for four.
void launch_in_parts(int* x, int parts);

/// Its kernel has an instruction that the emulator lacks.
void launch_unsupported(int* x);

/// Writes `x[1]` on one line if `first` is set, and `x[2]` on another if not.
void launch_two_faults(int* x, bool first);

}  // namespace sample
