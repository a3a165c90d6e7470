// A search passes only if it has checked most of its cases and all of its regression tests.
#include <sched.h>

#include <thread>

#include "exit_status/fixture.hpp"

namespace warpfuzz {
namespace {

/// The parameter is a command that searches, with options that keep it short.
class Search : public ExitStatus, public testing::WithParamInterface<const char*> {
 protected:
  Result search(const std::string& arguments, const std::string& edit = "") {
    return run(std::string(GetParam()) + " --seed 1 " + arguments, "EDIT=" + shell_quote(edit));
  }
};

INSTANTIATE_TEST_SUITE_P(Each, Search, testing::Values("check --cases 30", "fuzz --jobs 1 --time 0.5s"),
                         [](const auto& command) {
                           return std::string(command.index == 0 ? "check" : "fuzz");
                         });

TEST_P(Search, ThatSkipsOrRejectsMostFreshCasesIsNoPass) {
  EXPECT_EQ(search("sound").status, 0);
  for (const std::string how : {"skipped", "rejected"})
    EXPECT_THAT(complaint(search("unchecked.cases+" + how)),
                AllOf(HasSubstr("most cases went unchecked"), HasSubstr("were " + how)));
}

TEST_P(Search, WhoseWorkerIsKilledIsNoPass) {
  EXPECT_THAT(complaint(search("unchecked.cases+killed")), HasSubstr("a worker was killed"));
}

TEST_P(Search, GoesOnPastAnAcceptedFault) {
  search("after.fault+race", "no race");
  std::filesystem::copy_file(folder / "result.json", folder / "known.json");
  write_file_atomically(folder / "rules", "kind=out-of-bounds kernel=put");
  for (const std::string option :
       {"--baseline known.json", "--suppressions rules", "--disable out-of-bounds"}) {
    const std::string arguments = "after.fault+race --no-corpus " + option;
    EXPECT_EQ(search(arguments, "no race").status, 0) << option;
    EXPECT_EQ(search(arguments).only_finding().at("kind"), "data-race") << option;
  }
}

TEST_P(Search, WhoseCasesAllEndInAnAcceptedCrashIsNoPass) {
  write_file_atomically(folder / "rules", "kind=crash");
  for (const std::string option : {"--suppressions rules", "--disable crash"})
    EXPECT_THAT(complaint(search("after.fault+abort " + option)), HasSubstr("skipped")) << option;
}

TEST_P(Search, RunsAStaleRegressionTestAnyway) {
  add_regression_test();
  EXPECT_EQ(search("regression.key+overrun --corpus corpus", "fixed").status, 0);
  EXPECT_THAT(complaint(search("regression.key+overrun --corpus corpus", "fixed, other input")),
              AllOf(HasSubstr("is stale"), HasSubstr("did not run as it was saved")));
  EXPECT_EQ(search("regression.key+overrun --corpus corpus", "other input").only_finding().at("input"),
            "key = 123457");
}

TEST_P(Search, WithADamagedRegressionTestIsNoPass) {
  write_file_atomically(folder / "corpus/sound.put/coverage.case", "warpfuzz case 1\ntarg");
  EXPECT_EQ(search("sound --corpus corpus").status, 0);
  write_file_atomically(folder / "corpus/sound.put/regression-1.case", "warpfuzz case 1\ntarg");
  EXPECT_THAT(complaint(search("sound --corpus corpus")), HasSubstr("regression-1.case did not run"));
}

TEST_P(Search, NamesTheKernelsThatItNeverLaunched) {
  const Result result = search("sound");
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("never launched 9 kernels"), HasSubstr("\n  race at "),
                    testing::ContainsRegex("\n  fill<...> at [^\n]*kernels.cu:[0-9]+ .3 instances.\n")));
  EXPECT_THAT(result.summary.at("unlaunched_kernels"),
              AllOf(HasSubstr("fill<char> at "), HasSubstr("fill<int> at ")));
  EXPECT_EQ(result.count("lines_reached"), 1);
  EXPECT_GT(result.count("lines"), 9);
  EXPECT_THAT(run("report --format lcov").out,
              AllOf(HasSubstr("FNDA:1,put\n"), HasSubstr("FNDA:0,race\n"), HasSubstr("\nDA:6,1\nDA:8,0\n")));
}

TEST_P(Search, OfPlantedDefectsDoesNotAnswerForTheCorrectKernels) {
  const std::string planted = "regression.key+overrun near.infinity+finite";
  const Result result = search(planted, "fixed");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.summary.at("unlaunched_kernels"), "");
  EXPECT_THAT(search("sound " + planted, "fixed").out, HasSubstr("never launched 9 kernels"));
}

TEST_F(ExitStatus, ACheckThatRejectsEveryCaseGivesUp) {
  for (const auto& [wanted, rejected] : {std::pair{"1", 1001}, {"200", 2001}}) {
    const Result result = run(std::string("check unchecked.cases+all --cases ") + wanted);
    EXPECT_THAT(complaint(result), HasSubstr("gave up"));
    EXPECT_EQ(result.count("rejected"), rejected);
  }
}

TEST_F(ExitStatus, AStockBinaryThatSkipsOrRejectsMostFreshCasesIsNoPass) {
  const auto fuzz = [&](const std::string& target) {
    return run_shell("WARPFUZZ_TARGETS=" + target + " " + program("unchecked_properties_libfuzzer") +
                     " -seed=1 -runs=3000 -ignore_remaining_args=1");
  };
  EXPECT_EQ(fuzz("sound").status, 0);
  for (const std::string how : {"skipped", "rejected"})
    EXPECT_THAT(complaint(fuzz("unchecked.cases+" + how)), HasSubstr("were " + how));
}

TEST_F(ExitStatus, NoCommandPassesASavedCaseWhoseWorkerIsKilled) {
  write_file_atomically(folder / "saved/unchecked.cases+killed/three.case",
                        "warpfuzz case 1\ntarget unchecked.cases+killed\nchoices {\nn = 3\n}\n");
  for (const char* command : {"replay saved", "minimize saved", "corpus merge saved --corpus merged",
                              "corpus prune --corpus saved"})
    EXPECT_THAT(complaint(run(command)), HasSubstr("a worker was killed")) << command;
}

TEST_F(ExitStatus, AMergeThatLeavesOutARegressionTestIsNoPass) {
  add_regression_test();
  EXPECT_THAT(complaint(run("corpus merge corpus --corpus merged", "EDIT='fixed, other input'")),
              HasSubstr("was not merged"));
  write_file_atomically(folder / "damaged/regression-1.case", "warpfuzz case 1\ntarg");
  EXPECT_THAT(complaint(run("corpus merge damaged --corpus merged")), HasSubstr("was not merged"));
}

TEST_F(ExitStatus, AFindingOutsideAnyGoogleTestTestFailsTheSuite) {
  EXPECT_EQ(run_shell(program("watched_suite")).status, 0);
  for (const std::string place : {"before", "set-up", "tear-down", "after"}) {
    const Result result = run_shell("RACE_IN=" + place + " " + program("watched_suite"));
    EXPECT_EQ(result.status, 1) << place;
    EXPECT_THAT(result.out + result.err, HasSubstr("data-race")) << place;
  }
}

TEST_F(ExitStatus, AnExpectedInfinityAcceptsOnlyItself) {
  EXPECT_EQ(run("check near.infinity+finite --cases 1").only_finding().at("kind"), "wrong-result");
  EXPECT_EQ(run("check near.infinity+finite --cases 1", "EDIT=fixed").status, 0);
}

TEST_F(ExitStatus, ASlowCaseIsSavedAndSetAsideAndTheCampaignEnds) {
  const Result result = run("fuzz time.case+slow --seed 1 --jobs 1 --time 3s --timeout 1h");
  EXPECT_THAT(complaint(result), AllOf(HasSubstr("a slow case was set aside"), HasSubstr("may be a hang")));
  const std::vector<std::string_view> slow = split_lines(result.summary.at("slow_cases"));
  // A second one shows that the search went on past the first.
  ASSERT_GT(slow.size(), 1);
  EXPECT_THAT(read_file(folder / std::string(slow[0])), HasSubstr("n = 7"));
}

TEST_F(ExitStatus, TheTimeoutDoesNotCountWaitingForACore) {
  cpu_set_t one_core;
  CPU_ZERO(&one_core);
  CPU_SET(sched_getcpu(), &one_core);
  // The rivals and the command inherit this thread's core.
  std::jthread([&] {
    ASSERT_EQ(sched_setaffinity(0, sizeof one_core, &one_core), 0);
    std::vector<std::jthread> rivals(5);
    for (std::jthread& rival : rivals) {
      rival = std::jthread([](const std::stop_token& stop) {
        while (!stop.stop_requested()) continue;
      });
    }
    const Result result = run("check time.case+busy --cases 1 --timeout 0.6s");
    EXPECT_EQ(result.status, 0) << result.out;
  }).join();
}

TEST_F(ExitStatus, TheTimeoutStillEndsAHostDeadlock) {
  EXPECT_EQ(run("check time.case+deadlock --timeout 0.2s").only_finding().at("signature"), "hang|host code");
}

}  // namespace
}  // namespace warpfuzz
