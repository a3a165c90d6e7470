#pragma once

#include <fmt/core.h>

#include <array>
#include <csignal>
#include <cstring>

#include "model/signal_finding.hpp"

namespace warpfuzz::run {

/// A program brings these signals on itself. The others are somebody's wish to stop it.
inline constexpr std::array kCrashSignals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};

inline Finding crash_finding(std::string_view program, int signal) {
  Finding finding = signal_finding(program, signal);
  finding.message += fmt::format(" ({})", sigdescr_np(signal));
  return finding;
}

}  // namespace warpfuzz::run
