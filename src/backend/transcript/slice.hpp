#pragma once

#include <set>
#include <vector>

#include "backend/transcript/transcript.hpp"

namespace warpfuzz::transcript {

/// The part of a transcript that can bear on some of its steps.
struct Slice {
  std::vector<size_t> steps;  ///< They are in order, and take in every wait.
  std::set<size_t> buffers;
  std::set<KernelId> kernels;
  std::set<ModuleId> modules;
};

/// Keeps whatever shares a buffer or a module's variables with the `seeds`, by however long a chain. Kernels
/// may pass pointers through memory, so no finer cut would be safe.
Slice slice_around(const Transcript& transcript, const std::vector<size_t>& seeds);

/// Gives the texts of a module without the kernels that the slice does not launch.
std::vector<std::string> trimmed_ptx(const Transcript& transcript, const Slice& slice, ModuleId module);

}  // namespace warpfuzz::transcript
