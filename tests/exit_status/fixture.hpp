#pragma once

#include <gmock/gmock.h>

#include <string>

#include "cli/campaign_fixture.hpp"

namespace warpfuzz {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// Quotes the path of a program that this folder builds.
inline std::string program(const std::string& name) { return shell_quote(PROGRAMS "/" + name); }

class ExitStatus : public CampaignProgram {
 protected:
  /// In `script`, "$0" is the property binary.
  Result run_script(const std::string& script) {
    return run_shell("sh -c " + shell_quote(script) + " " + shell_quote(SAMPLE_PROPERTIES));
  }

  /// Expects exit status 2 without a finding, and returns the standard error.
  static std::string complaint(const Result& result) {
    EXPECT_EQ(result.status, 2) << result.out << result.err;
    EXPECT_THAT(result.findings, IsEmpty());
    return result.err;
  }

  /// Writes a case that overruns unless the property is edited, and files it in "corpus".
  void add_regression_test() {
    write_file_atomically(folder / "key.case",
                          "warpfuzz case 1\ntarget regression.key+overrun\nchoices {\nkey = 123457\n}\n");
    ASSERT_EQ(run("corpus add key.case --corpus corpus").status, 0);
  }
};

}  // namespace warpfuzz
