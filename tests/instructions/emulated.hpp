#pragma once

#include "backend/backend.hpp"
#include "instructions/forms.hpp"

namespace warpfuzz::testing {

struct Emulated {
  std::vector<uint64_t> results;
  std::vector<Finding> findings;
  LaunchStatus status = LaunchStatus::Completed;
};

/// Runs the kernel of `form` with every checker on. Scratch memory starts unset. `ptx` is the module that
/// holds the kernel, if it is not just `module_text`'s.
Emulated emulate(const Form& form, const std::string& ptx = {},
                 uint32_t threads_per_block = kThreadsPerBlock);

}  // namespace warpfuzz::testing
