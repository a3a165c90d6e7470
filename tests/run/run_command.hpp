#pragma once

#include "cli/program.hpp"
#include "support/strings.hpp"

namespace warpfuzz {

inline std::string built(const std::string& name) { return shell_quote(RUN_PROGRAMS "/" + name); }

class RunCommand : public Program {
 protected:
  Result check(const std::string& command, const std::string& options = "") {
    // `run` leaves a signal to a program that handles it, as one built with AddressSanitizer would.
    return run("run --json result.json " + options + " -- " + command, "ASAN_OPTIONS=handle_segv=0");
  }
  Result check_mode(const std::string& mode, const std::string& options = "") {
    return check(built("run_shared") + " " + mode, options);
  }
  /// In `script`, "$0" is the sample program.
  Result check_script(const std::string& script) {
    return check("sh -c " + shell_quote(script) + " " + built("run_shared"));
  }

  /// What `run` says when it cannot do the job.
  static std::string refusal(const Result& result) {
    EXPECT_EQ(result.status, 2) << result.err;
    EXPECT_THAT(result.findings, testing::IsEmpty());
    return result.err;
  }
};

}  // namespace warpfuzz
