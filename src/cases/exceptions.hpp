#pragma once

#include <exception>
#include <optional>
#include <string>

#include "model/finding.hpp"

namespace warpfuzz {

/// What an exception that leaves a property means for its case. Exactly one member is set.
struct ExceptionOutcome {
  bool skips_case = false;             ///< The case needed more memory than it may have.
  std::optional<std::string> refusal;  ///< warpfuzz cannot do the job, for this reason.
  std::optional<Finding> crash;        ///< The exception is a bug. The caller resolves its host frames.
};

/// `thrown_at` holds the return addresses of the `throw`.
ExceptionOutcome outcome_of(const std::exception_ptr& exception, std::vector<uintptr_t> thrown_at);

}  // namespace warpfuzz
