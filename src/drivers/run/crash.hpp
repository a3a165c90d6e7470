#pragma once

#include <fmt/core.h>

#include <array>
#include <csignal>
#include <cstring>

#include "common/finding.hpp"

namespace warpfuzz::run {

/// The signals that a program brings on itself. The others are somebody's wish to stop it.
inline constexpr std::array kCrashSignals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};

inline Finding crash_finding(std::string_view program, int signal) {
  const std::string name = fmt::format("SIG{}", sigabbrev_np(signal));
  return {.kind = FindingKind::Crash,
          .message = fmt::format("{} died of {} ({})", program, name, sigdescr_np(signal)),
          .label = name,
          .host_side = true};
}

}  // namespace warpfuzz::run
