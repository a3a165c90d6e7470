#include <csignal>

#include "cli/program.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// The parameter is a command that searches, with options that keep it short.
class Misbehaviour : public Program, public testing::WithParamInterface<const char*> {
 protected:
  Result search(const std::string& arguments) {
    return run(std::string(GetParam()) + " --seed 1 " + arguments);
  }
  /// Goes on until there is a finding, however slow the machine.
  Result find(const std::string& arguments) {
    return search(arguments + (fuzzes() ? " --time 2m --stop-at-first" : ""));
  }
  static bool fuzzes() { return std::string_view(GetParam()).starts_with("fuzz"); }

  /// Starts a search that hangs in host code, and returns once its worker does.
  std::pair<pid_t, pid_t> start_hanging() {
    const pid_t supervisor =
        start(std::string(GetParam()) + " host.loop+forever --timeout 10m" + (fuzzes() ? " --time 10m" : ""),
              "SAMPLE_PID_FILE=pid");
    EXPECT_TRUE(eventually([&] { return has_printed("pid", "\n"); }));
    return {supervisor, std::stoi(read_file(folder / "pid"))};
  }

  static bool is_gone(pid_t process) {
    std::error_code error;
    return std::filesystem::read_symlink("/proc/" + std::to_string(process) + "/exe", error).empty();
  }
};

INSTANTIATE_TEST_SUITE_P(Searches, Misbehaviour,
                         testing::Values("check --cases 100", "fuzz --jobs 1 --time 1s"),
                         [](const auto& search) {
                           return std::string(search.index == 0 ? "check" : "fuzz");
                         });

TEST_P(Misbehaviour, AHostDeathIsACrashThatShrinks) {
  const std::vector<std::pair<std::string, std::string>> deaths = {
      {"throw", "uncaught std::runtime_error: bad size 17"},
      {"abort", "SIGABRT\n> last words"},
      {"exit", "exit(0)"},
      {"null", "SIGSEGV"},
      {"stack", "SIGSEGV"}};
  for (const auto& [name, message] : deaths) {
    const Fields finding = find("host.crash+" + name).only_finding();
    EXPECT_EQ(finding.at("kind") + " " + finding.at("host_side"), "crash true");
    EXPECT_THAT(finding.at("message"), HasSubstr(message));
    EXPECT_EQ(finding.at("input"), "n = 17") << name;
    EXPECT_EQ(run_shell(finding.at("replay")).only_finding().at("signature"), finding.at("signature"));
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    EXPECT_THAT(entry.path().filename().string(),
                testing::AnyOf("stdout", "stderr", "result.json", "warpfuzz-out"));
  }
}

TEST_P(Misbehaviour, ACrashNamesItsSourceLine) {
  EXPECT_THAT(find("host.crash+null").only_finding().at("signature"),
              HasSubstr("*static_cast<int*>(escaped) = 1;"));
}

TEST_P(Misbehaviour, WhatFollowsADeviceFindingIsNoFindingOfItsOwn) {
  EXPECT_EQ(search("device.fault+aborts").only_finding().at("kind"), "out-of-bounds");
}

TEST_P(Misbehaviour, AHostLoopIsAHostSideHang) {
  const Fields finding = find("host.loop+forever --timeout 300ms").only_finding();
  EXPECT_EQ(finding.at("signature") + " " + finding.at("host_side"), "hang|host code true");
  EXPECT_EQ(finding.at("input"), "loop = true");
}

TEST_P(Misbehaviour, ALoopOfLaunchesIsAHostSideHang) {
  EXPECT_THAT(find("device.count+relaunch --instruction-budget 5000").only_finding().at("message"),
              HasSubstr("kept launching"));
}

TEST_P(Misbehaviour, CasesOverTheMemoryCapAreSkippedAndCounted) {
  for (const std::string where : {"host", "device"}) {
    const Result result = search("--memory-cap 32M host.memory+" + where + (fuzzes() ? "" : " --cases 20"));
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_GT(result.count("skipped"), 0) << where;
    EXPECT_THAT(result.out, HasSubstr("skipped"));
  }
}

TEST_P(Misbehaviour, ALeakingWorkerIsRecycled) {
  for (const std::string leak : {"leak", "untouched-leak"}) {
    const Result result = search("--memory-cap 200M host.memory+" + leak);
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_GT(result.count("recycled_workers"), 0);
    EXPECT_EQ(result.count("skipped"), 0);
  }
}

TEST_P(Misbehaviour, CasesThatFaultLeaveNoBuffersBehind) {
  write_file_atomically(folder / "all.supp", "kind=*");
  const Result result = search("vector.column+index32 --suppressions all.supp");
  EXPECT_GT(result.count("suppressed"), 0);
  // A buffer that was left behind would end a later case before its launch.
  EXPECT_EQ(result.count("launches"), result.count("cases"));
  EXPECT_EQ(result.count("recycled_workers"), 0);
}

TEST_P(Misbehaviour, APropertyThatCannotBeTestedIsExit2AndOthersStillRun) {
  const Result result =
      search("host.input+unrepeatable host.input+rejected host.input+empty-range vector.twice");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(
      result.err,
      AllOf(HasSubstr("unrepeatable: the property made different inputs from equal choices"),
            HasSubstr("empty-range: the property draws 'n' from an empty range"), HasSubstr("+rejected: ")));
  EXPECT_THAT(result.out, HasSubstr("ok      vector.twice"));
}

TEST_P(Misbehaviour, AFindingThatNeedsAnOldWorkerIsFlaky) {
  const Result result = find("host.state+flaky");
  EXPECT_THAT(result.only_finding().at("flaky"), HasSubstr(R"("failures":0)"));
  EXPECT_THAT(result.out, HasSubstr("came back in 0 of"));
}

TEST_P(Misbehaviour, WorkersDieWithTheirParent) {
  const std::pair<pid_t, pid_t> started = start_hanging();
  EXPECT_FALSE(is_gone(started.second));
  kill(started.first, SIGKILL);
  EXPECT_EQ(finish(started.first).status, 128 + SIGKILL);
  EXPECT_TRUE(eventually([&] { return is_gone(started.second); }));
}

TEST_P(Misbehaviour, CtrlCEndsWithASummary) {
  const auto [supervisor, worker] = start_hanging();
  kill(-supervisor, SIGINT);
  const Result result = finish(supervisor);
  EXPECT_EQ(result.status, fuzzes() ? 0 : 2);
  EXPECT_THAT(result.out, HasSubstr("interrupted; no findings"));
  EXPECT_EQ(result.summary.at("interrupted"), "true");
  EXPECT_TRUE(is_gone(worker));
}

TEST_F(Program, AnExceptionDuringRegistrationIsAnError) {
  const Result result = run("check", "SAMPLE_BAD_TABLE=1");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, testing::HasSubstr("a WARPFUZZ_REGISTER block threw: no table"));
}

TEST_F(Program, ShrinkingKeepsItsFindingWhileCandidatesCrash) {
  const Fields finding = run("check host.two+bugs --seed 1").only_finding();
  EXPECT_EQ(finding.at("kind") + ": " + finding.at("input"), "wrong-result: n = 500");
}

TEST_F(Program, FuzzGoesOnAfterAFindingAndReportsEachBugOnce) {
  const pid_t supervisor = start("fuzz host.two+bugs --seed 1 --jobs 2");
  EXPECT_TRUE(eventually(
      [&] { return has_printed("stdout", "crash (") && has_printed("stdout", "wrong-result in"); }));
  kill(supervisor, SIGINT);
  const Result result = finish(supervisor);
  std::vector<std::string> found;
  found.reserve(result.findings.size());
  for (const Fields& finding : result.findings)
    found.push_back(finding.at("kind") + ": " + finding.at("input"));
  EXPECT_THAT(found, testing::UnorderedElementsAre("wrong-result: n = 500", "crash: n = 1"));
}

TEST_F(Program, ACaseWhoseGeneratorChangedIsNamedAsStaleAndRunAnyway) {
  const Fields finding = run("check host.input+changing --seed 1").only_finding();
  const Result replayed = run_shell("SAMPLE_CHANGED=1 " + finding.at("replay"));
  EXPECT_EQ(replayed.status, 2);
  EXPECT_THAT(replayed.err, HasSubstr(finding.at("case") + " is stale"));
  EXPECT_EQ(replayed.findings.at(0).at("signature"), finding.at("signature"));
  const Result checked =
      run("check host.input+changing --cases 1 --corpus warpfuzz-out/findings", "SAMPLE_CHANGED=1");
  EXPECT_EQ(checked.only_finding().at("input"), "n = 17");
  EXPECT_EQ(checked.count("stale"), 1);
}

TEST_F(Program, LongWorkShowsProgress) {
  const pid_t supervisor = start("fuzz vector.twice --jobs 1");
  EXPECT_TRUE(eventually([&] { return has_printed("stderr", "\n"); }));
  kill(supervisor, SIGTERM);
  EXPECT_THAT(finish(supervisor).err,
              AllOf(HasSubstr(" of 10 min"), HasSubstr("/s), 0 findings"), Not(HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace warpfuzz
