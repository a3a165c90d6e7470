#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "harness/mutation/line_selection.hpp"
#include "model/line_coverage.hpp"

namespace warpfuzz {

/// Device code that has no line in any PTX, such as a template that nothing instantiates, or a Triton kernel
/// that nothing launches.
struct UncompiledKernel {
  std::string file;
  uint32_t line = 0;
  /// CUDA C++ in a Python string may have been compiled, but under another name and with other line numbers.
  bool is_string = false;
};

/// Returns those that hold a selected line. Only the source text can tell of them. It is read from the files
/// of `compiled`, and from the selected files that lie in a folder above one of `python_files`.
std::vector<UncompiledKernel> uncompiled_kernels(const LineSelection& selection, const LineCoverage& compiled,
                                                 std::span<const std::string> python_files);

}  // namespace warpfuzz
