// `run` passes only if it has checked all that the program and its children did.
#include <fcntl.h>

#include <array>
#include <cstdlib>

#include "exit_status/fixture.hpp"
#include "support/sanitizers.hpp"

namespace warpfuzz {
namespace {

class WholeProgram : public ExitStatus {
 protected:
  /// In `script`, "$0" is the program that takes steps.
  Result check(const std::string& script, const std::string& options = "") {
    return run(
        "run --json result.json " + options + " -- sh -c " + shell_quote(script) + " " + program("steps"),
        "ASAN_OPTIONS=handle_segv=0");
  }

  Result steps(const std::string& names, const std::string& options = "") {
    return check(R"(exec "$0" )" + names, options);
  }

  /// Gives each way in which a user can accept what the steps find.
  std::vector<std::string> ways_to_accept(const std::string& names) {
    const std::string kind = steps(names).only_finding().at("kind");
    std::filesystem::copy_file(folder / "result.json", folder / (kind + ".json"));
    write_file_atomically(folder / kind, "kind=" + kind);
    return {"--baseline " + kind + ".json", "--suppressions " + kind, "--disable " + kind};
  }
};

TEST_F(WholeProgram, AUsersHeaderThatIsNamedLikeTheToolkitsIsBlamed) {
  const Fields race = steps("header").only_finding();
  EXPECT_EQ(race.at("kind"), "data-race");
  EXPECT_THAT(race.at("file"), testing::EndsWith("include/cuda_utils.cuh"));
}

TEST_F(WholeProgram, OneMissingBarrierIsOneBugThatOneBaselineCovers) {
  const Fields race = steps("barrier").only_finding();
  EXPECT_THAT(race.at("signature") + race.at("same_cause"),
              AllOf(HasSubstr("|left[own] ="), HasSubstr("|right[own] =")));
  std::filesystem::copy_file(folder / "result.json", folder / "known.json");
  const Result known = steps("barrier", "--baseline known.json");
  EXPECT_EQ(known.status, 0);
  EXPECT_THAT(known.err, HasSubstr("1 known from the baseline"));
}

TEST_F(WholeProgram, GoesOnPastAnAcceptedFault) {
  for (const std::string& option : ways_to_accept("overrun")) {
    EXPECT_EQ(steps("overrun race", option).only_finding().at("kind"), "data-race") << option;
    EXPECT_EQ(steps("overrun good", option).status, 0) << option;
  }
}

TEST_F(WholeProgram, AnAcceptedFindingThatEndsAKernelOrAProcessIsNoPass) {
  for (const std::string step : {"assert", "crash"}) {
    for (const std::string& option : ways_to_accept(step))
      EXPECT_THAT(complaint(check(R"("$0" good )" + step + " | cat", option)), HasSubstr("went unchecked"))
          << option;
  }
}

TEST_F(WholeProgram, WithoutALaunchIsNoPass) {
  EXPECT_THAT(complaint(steps("")), HasSubstr("launched no kernel"));
}

TEST_F(WholeProgram, AChildThatCrashesBehindAPipeIsAFinding) {
  EXPECT_EQ(check(R"("$0" good crash | cat)").only_finding().at("kind"), "crash");
}

TEST_F(WholeProgram, AChildThatIsKilledBehindAPipeIsNoPass) {
  EXPECT_THAT(complaint(check(R"("$0" good killed | cat)")),
              testing::ContainsRegex(R"(steps in kernel count (\(0 of 1 block done\) )?was killed)"));
}

TEST_F(WholeProgram, AChildWithItsOwnEnvironmentIsChecked) {
  EXPECT_EQ(check(R"("$0" good && env -i "$0" overrun)").only_finding().at("kind"), "out-of-bounds");
}

TEST_F(WholeProgram, AChildThatClosesItsFilesIsChecked) {
  EXPECT_EQ(steps("good close-files overrun").only_finding().at("kind"), "out-of-bounds");
}

TEST_F(WholeProgram, ACutChannelIsNoPass) {
  EXPECT_THAT(complaint(check(R"("$0" good; rm -r "$WARPFUZZ_RUN_FOLDER"; "$0" overrun; true)")),
              AllOf(HasSubstr("cannot reach the run"), HasSubstr("findings may be lost")));
}

TEST_F(WholeProgram, EndsAfterAFatalFaultThoughTheProgramRetries) {
  const Result result = steps("overrun retry");
  EXPECT_EQ(result.only_finding().at("kind"), "out-of-bounds");
  EXPECT_THAT(result.err, HasSubstr("ending steps"));
}

TEST_F(WholeProgram, OutOfTimeIsNoPass) {
  EXPECT_THAT(complaint(steps("count", "--time 1s")), HasSubstr("had not ended after the --time"));
}

TEST_F(WholeProgram, ChecksOnlyTheChosenKernelsAndCountsTheOthers) {
  const Result result = steps("good race", "--kernel put");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.count("unchecked_launches"), 1);
  EXPECT_EQ(steps("good race", "--kernel 'r*'").only_finding().at("kind"), "data-race");
  EXPECT_THAT(complaint(steps("good race", "--kernel put --kernel rice")), HasSubstr("--kernel 'rice'"));
}

TEST_F(WholeProgram, CountsTheBadAccessesThatItDropsInOtherKernels) {
  const std::string options = "--kernel race --disable data-race";
  EXPECT_EQ(steps("good race", options).summary.at("tolerated"), "");
  const Result result = steps("overrun overrun race", options);
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("1 let through as excluded-kernel"));
  EXPECT_THAT(result.summary.at("tolerated"), HasSubstr("excluded-kernel"));
}

TEST_F(WholeProgram, CountsTheCopiesOfUnsetBytesToTheHost) {
  EXPECT_EQ(steps("download-set").summary.at("tolerated"), "");
  const Result result = steps("download-unset");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("1 let through as unset-bytes-copied-out"));
  EXPECT_THAT(result.summary.at("tolerated"), HasSubstr("unset-bytes-copied-out"));
}

TEST_F(WholeProgram, ShowsProgressOnATerminal) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
  ASSERT_TRUE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
  const pid_t process =
      start_shell("sh -c " + shell_quote(R"(exec "$0" run -- "$1" count 2>"$2")") + " " +
                  shell_quote(SAMPLE_PROPERTIES) + " " + program("steps") + " " + ptsname(terminal));
  std::string shown;
  EXPECT_TRUE(eventually([&] {
    std::array<char, 256> bytes{};
    shown.append(bytes.data(),
                 static_cast<size_t>(std::max<ssize_t>(read(terminal, bytes.data(), bytes.size()), 0)));
    return shown.find("1 launch; steps in kernel count") != std::string::npos;
  })) << shown;
  kill(process, SIGTERM);
  EXPECT_EQ(finish(process).status, 2);
  close(terminal);
}

TEST_F(WholeProgram, OnlyADeathTestMayCrash) {
  const auto suite = [&](const std::string& options) {
    return check("exec " + program("death_suite") + " " + options);
  };
  for (const std::string style : {"fast", "threadsafe"}) {
    const Result result = suite("--gtest_filter=*AsExpected --gtest_death_test_style=" + style);
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.count("death_tests"), 1) << style;
  }
  EXPECT_EQ(suite("--gtest_filter=*Unexpectedly").only_finding().at("kind"), "crash");
}

TEST_F(WholeProgram, TheEmulatorsLackOfMemoryIsNoCrashOfTheProgram) {
  if (has_address_sanitizer()) GTEST_SKIP() << "AddressSanitizer needs all of the address space";
  EXPECT_THAT(complaint(check(R"(ulimit -v 600000; exec "$0" gibibyte)")), HasSubstr("memory"));
}

TEST_F(WholeProgram, TheEmulatorsLackOfStackIsNoCrashOfTheProgram) {
  if (has_address_sanitizer()) GTEST_SKIP() << "AddressSanitizer's own frames would overflow first";
  EXPECT_THAT(complaint(steps("little-stack")), HasSubstr("stack"));
}

TEST_F(WholeProgram, NamesTheKernelsThatItNeverLaunched) {
  const Result result = steps("good");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("never launched 9 kernels"));
  EXPECT_THAT(result.summary.at("unlaunched_kernels"),
              AllOf(HasSubstr("race at "), Not(HasSubstr("put at "))));
}

}  // namespace
}  // namespace warpfuzz
