#pragma once

#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "cases/recorder.hpp"

namespace warpfuzz::in_process {

struct Played {
  CaseStatus status = CaseStatus::Ran;
  Choices choices;
  std::vector<std::string> notes;
  std::exception_ptr thrown;  ///< This is what the body threw, unless that only ended the case.
  std::vector<uintptr_t> thrown_at;
};

/// Answers the draws of `body` from a script. Calls may nest.
Played play(const std::function<void(Case&)>& body, const Script& script, RecorderSettings settings);

}  // namespace warpfuzz::in_process
