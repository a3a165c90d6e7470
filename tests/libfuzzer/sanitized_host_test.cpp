#include <filesystem>

#include "cli/program.hpp"

/// warpfuzz's own commands, on launchers that are built with sanitizers.
namespace warpfuzz {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class SanitizedHost : public Program, public testing::WithParamInterface<const char*> {
 protected:
  Result search(const std::string& target, const std::string& environment = "") {
    Result result = run_shell(environment + " " + shell_quote(SANITIZED_COMMANDS) + " " + GetParam() +
                              " --seed 1 " + target);
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
      EXPECT_THAT(entry.path().filename().string(),
                  testing::AnyOf("stdout", "stderr", "result.json", "warpfuzz-out"));
    }
    return result;
  }
};

INSTANTIATE_TEST_SUITE_P(Searches, SanitizedHost,
                         testing::Values("check --cases 5000", "fuzz --jobs 1 --time 2m --stop-at-first"),
                         [](const auto& search) {
                           return std::string(search.index == 0 ? "check" : "fuzz");
                         });

TEST_P(SanitizedHost, AnOverrunIsACrashAtItsLine) {
  const Fields finding = search("launcher.parts+overrun").only_finding();
  EXPECT_THAT(
      finding.at("signature"),
      testing::StartsWith(
          "crash|sample::launch_in_parts|for (int part = 0; part < parts; ++part) blocks[part] = 1;|from "));
  EXPECT_THAT(finding.at("message"),
              AllOf(HasSubstr("AddressSanitizer: heap-buffer-overflow"), Not(HasSubstr("Shadow"))));
  EXPECT_THAT(finding.at("input"), HasSubstr("parts = 5"));
}

TEST_P(SanitizedHost, UndefinedBehaviourIsACrashAtItsLine) {
  const Fields finding = search("launcher.row+index32", "UBSAN_OPTIONS=print_stacktrace=1").only_finding();
  EXPECT_THAT(
      finding.at("signature"),
      testing::StartsWith("crash|sample::launch_on_last_row|const int offset = (rows - 1) * stride;|from "));
  EXPECT_THAT(finding.at("message"), HasSubstr("runtime error: signed integer overflow"));
}

TEST_P(SanitizedHost, TheUsersOwnOptionsWin) {
  const Result result = search("launcher.row+index32", "UBSAN_OPTIONS=halt_on_error=0");
  EXPECT_EQ(result.status, 1) << result.err;
  for (const Fields& finding : result.findings) EXPECT_THAT(finding.at("kernel"), HasSubstr("double_one"));
}

}  // namespace
}  // namespace warpfuzz
