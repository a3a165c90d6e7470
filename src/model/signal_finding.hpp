#pragma once

#include <fmt/core.h>

#include <cstring>
#include <string>
#include <string_view>

#include "model/finding.hpp"

namespace warpfuzz {

/// Returns the `crash` of a process that a signal has ended, without its stack. `who` is text such as "the
/// host".
inline Finding signal_finding(std::string_view who, int signal) {
  const char* abbreviation = sigabbrev_np(signal);
  const std::string name =
      abbreviation != nullptr ? fmt::format("SIG{}", abbreviation) : fmt::format("signal {}", signal);
  return {.kind = FindingKind::Crash,
          .message = fmt::format("{} died of {}", who, name),
          .label = name,
          .host_side = true};
}

}  // namespace warpfuzz
