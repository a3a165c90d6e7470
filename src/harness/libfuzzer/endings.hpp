#pragma once

#include <functional>
#include <string>

#include "reports/finding_log.hpp"

/// The ways in which a stock binary ends of its own accord. None of them runs exit handlers, since
/// libFuzzer's would report a second crash.
namespace warpfuzz::libfuzzer {

/// In the sanitizers' format, on standard error. It fills in the signature.
void print_finding(ReportedFinding reported);

/// Has libFuzzer save the current input, as a sanitizer does after its report, and ends the process.
[[noreturn]] void end_as_crash(int status);

/// Exit status 2 and no artefact: neither a crash nor a pass.
[[noreturn]] void end_as_refusal(const std::string& message);

/// From now on a fatal signal goes to `report` and then to the handler that is there now, which is
/// libFuzzer's. It does nothing if a sanitizer is there to print the stack.
void report_host_crashes(std::function<void(const Finding&)> report);

}  // namespace warpfuzz::libfuzzer
