#pragma once

#include <string>

/// The agent is warpfuzz's part inside a process under `run`. It configures the runtime when the stand-in
/// libraries are loaded, and passes on findings, refusals and crashes.
namespace warpfuzz::run {

class Membership;

/// Ends the process, and makes `run` end with status 2.
[[noreturn]] void refuse(const std::string& message);

/// Returns null outside a run.
Membership* membership_of_run();

}  // namespace warpfuzz::run
