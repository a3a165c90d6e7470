#pragma once

#include <functional>
#include <string>

#include "reports/finding_log.hpp"

/// These are the ways in which a stock binary ends of its own accord. None of them runs exit handlers, since
/// libFuzzer's would report a second crash.
namespace warpfuzz::libfuzzer {

/// Fills in the signature, and prints the finding on standard error in the sanitizers' format.
void print_finding(ReportedFinding reported);

/// Has libFuzzer save the current input, as a sanitizer does after its report, and ends the process.
[[noreturn]] void end_as_crash(int status);

/// Ends the process with status 2 and no artefact, which is neither a crash nor a pass.
[[noreturn]] void end_as_refusal(const std::string& message);

/// From now on a fatal signal goes to `report` and then to the handler that is there now, which is
/// libFuzzer's. It does nothing if a sanitizer is there to print the stack.
void report_host_crashes(std::function<void(const Finding&)> report);

}  // namespace warpfuzz::libfuzzer
