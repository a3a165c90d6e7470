#include <csignal>
#include <filesystem>

#include "minimize/fixture.hpp"

namespace warpfuzz {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;
using testing::UnorderedElementsAre;

class Minimize : public PileTest {
 protected:
  Result minimize(const std::string& options = "", const std::string& environment = "") {
    return run("minimize cases --attempts 2 " + options, environment);
  }
};

TEST_F(Minimize, TwoBugsInOneKernelStayApartAndEachShrinks) {
  add_random("two.overruns", 60);
  const Result result = minimize("--jobs 2");
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.summary.at("unfinished_cases"), "");
  ASSERT_THAT(each(result, "input"), UnorderedElementsAre("n = 1\nin = [0]\nskip = 3\npad = 0",
                                                          "n = 1\nin = [0]\nskip = 0\npad = 5"));
  size_t grouped = 0;
  for (const Fields& finding : result.findings) {
    const std::vector<std::string> cases = lines_of(finding.at("cases"));
    EXPECT_EQ(finding.at("occurrences"), std::to_string(cases.size()));
    EXPECT_EQ(run_shell(finding.at("replay")).only_finding().at("signature"), finding.at("signature"));
    EXPECT_EQ(run("replay " + shell_command(cases)).only_finding().at("signature"), finding.at("signature"));
    grouped += cases.size();
  }
  EXPECT_EQ(grouped + lines_of(result.summary.at("fixed_cases")).size(), 60);
  EXPECT_EQ(minimize("--jobs 1").summary.at("findings"), result.summary.at("findings"));
}

TEST_F(Minimize, SignaturesSurviveABuildInWhichTheLinesHaveMoved) {
  for (const char* target : {"two.overruns", "two.equal_lines", "two.reverse"}) add_random(target, 20);
  const Result before = minimize();
  const Result after = run_shell(shell_quote(MOVED_PROPERTIES) + " minimize cases --attempts 2");
  ASSERT_EQ(before.findings.size(), 6) << before.out;
  EXPECT_EQ(each(after, "signature"), each(before, "signature"));
  EXPECT_EQ(each(after, "cases"), each(before, "cases"));
  for (size_t i = 0; i < after.findings.size(); ++i) {
    if (after.findings[i].at("kind") == "wrong-result") continue;
    EXPECT_NE(after.findings[i].at("line"), before.findings[i].at("line"));
  }
}

TEST_F(Minimize, EqualLinesOfOneKernelAreTwoBugs) {
  add_random("two.equal_lines", 20);
  const Result result = minimize();
  EXPECT_THAT(each(result, "input"), UnorderedElementsAre("first = 4\nsecond = 0", "first = 0\nsecond = 4"));
  EXPECT_THAT(each(result, "signature"), UnorderedElementsAre(EndsWith("1);"), EndsWith("1);|#2")));
}

TEST_F(Minimize, WhatFollowsFromARaceGoesWithIt) {
  for (const char* schedule : {"0", "1", "2", "77"})
    add_case("two.reverse", std::string("hurried = true\nkey = 9\nschedule = ") + schedule);
  EXPECT_EQ(run("replay cases").findings.size(), 2);
  const Fields race = minimize().only_finding();
  EXPECT_EQ(race.at("kind") + " " + race.at("occurrences"), "data-race 4");
  EXPECT_EQ(race.at("related"), "wrong-result|reversed");
  EXPECT_THAT(lines_of(race.at("same_cause")), ElementsAre(StartsWith("data-race|")));
}

TEST_F(Minimize, AWrongResultThatFailsAloneNeitherJoinsTheRaceNorSlidesToIt) {
  const std::string raced = add_case("two.reverse", "hurried = true\nkey = 9");
  const std::string alone = add_case("two.reverse", "hurried = false\nkey = 90");
  const Result result = minimize();
  EXPECT_THAT(each(result, "input"), ElementsAre("hurried = true\nkey = 0", "hurried = false\nkey = 41"));
  EXPECT_THAT(each(result, "cases"), ElementsAre(raced, alone));
}

TEST_F(Minimize, ABugThatHidesBehindARaceInEveryCaseIsDrawnOut) {
  add_case("two.reverse", "hurried = true\nkey = 90");
  EXPECT_THAT(each(minimize(), "input"), ElementsAre("hurried = true\nkey = 0", "hurried = false\nkey = 41"));
}

TEST_F(Minimize, BugsThatNeverComeAloneStayApartIfNoScheduleLinksThem) {
  add_case("three.exchange", "shift = 7");
  const Result result = minimize();
  EXPECT_THAT(each(result, "signature"),
              ElementsAre(HasSubstr("|left[own] = own + 1;"), StartsWith("out-of-bounds|")));
  // One barrier would order both arrays.
  EXPECT_THAT(result.findings.at(0).at("same_cause"), HasSubstr("|right[own] = own + 2;"));
}

TEST_F(Minimize, ARaceIsOneBugFromEitherSide) {
  add_case("streams.either_side", "writes%20first = true");
  add_case("streams.either_side", "writes%20first = false");
  EXPECT_EQ(run("replay cases").findings.size(), 2);
  EXPECT_EQ(minimize().only_finding().at("occurrences"), "2");
}

TEST_F(Minimize, SaysThatTheScheduleMatters) {
  add_random("needs.schedule", 20);
  const Result result = minimize();
  const Fields finding = result.only_finding();
  EXPECT_EQ(finding.at("input"), "blocks = 2");
  EXPECT_THAT(std::stoull(finding.at("schedule")), AllOf(testing::Gt(0), testing::Lt(16)));
  EXPECT_THAT(finding.at("schedule_dependence"), HasSubstr(R"("matters":true)"));
  EXPECT_THAT(finding.at("device_dependence"), HasSubstr(R"("matters":false)"));
  EXPECT_THAT(result.out, AllOf(HasSubstr("the schedule matters: it fails on "),
                                HasSubstr("the device model does not matter")));
}

TEST_F(Minimize, MovesToTheSimplestModelAndNamesTheLimitThatMatters) {
  add_case("needs.model", "schedule = 555\nKiB = 150", "device t4");
  const Result result = minimize();
  const Fields finding = result.only_finding();
  EXPECT_EQ(finding.at("device") + " " + finding.at("schedule") + " " + finding.at("input"),
            "v100 0 KiB = 97");
  EXPECT_THAT(finding.at("signature"), HasSubstr("warpfuzz_register::"));
  EXPECT_THAT(finding.at("device_dependence"),
              HasSubstr(R"("limits":["sharedMemPerBlockOptin"],"matters":true)"));
  EXPECT_THAT(result.out, AllOf(HasSubstr("the schedule does not matter"),
                                HasSubstr("the device model matters: it fails on v100, t4 and not on h100; "
                                          "sharedMemPerBlockOptin is 98304 on v100 and 232448 on h100")));
}

TEST_F(Minimize, ASearchSaysWhatMattersToo) {
  EXPECT_THAT(run("check needs.model --seed 1").only_finding().at("device_dependence"),
              HasSubstr("sharedMemPerBlockOptin"));
}

TEST_F(Minimize, SurvivesCrashesHangsAndDamagedFilesAndKeepsTheOriginals) {
  for (const char* trouble : {"1", "2", "3", "2", "3"})
    add_case("host.trouble", std::string("n = 18\ntrouble = ") + trouble);
  const std::string orphaned = add_case("gone.target", "");
  write_file_atomically(folder / "cases/cut.case", "warpfuzz case 1\ntarget host.trouble\nchoices {\n");
  write_file_atomically(folder / "cases/crash-bare", "12345678");
  write_file_atomically(folder / "cases/notes.txt", "no case");
  const std::string original = read_file(folder / "cases/1.case");
  const Result result = minimize("missing --timeout 300ms");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(each(result, "input"),
              UnorderedElementsAre("trouble = wrong result\nn = 17", "trouble = crash\nn = 17",
                                   "trouble = hang\nn = 17"));
  EXPECT_THAT(each(result, "occurrences"), UnorderedElementsAre("1", "2", "2"));
  EXPECT_THAT(lines_of(result.summary.at("damaged_cases")),
              UnorderedElementsAre(orphaned, "cases/cut.case", "cases/crash-bare", "missing"));
  EXPECT_THAT(result.err,
              AllOf(HasSubstr("cases/cut.case:3: the file ends"), HasSubstr("no target 'gone.target'"),
                    HasSubstr("cases/crash-bare: the artefact names no target")));
  EXPECT_EQ(read_file(folder / "cases/1.case"), original);
}

TEST_F(Minimize, ListsWhatIsFixedAndWhatIsStale) {
  add_case("host.trouble", "n = 50\ntrouble = 1");
  const std::string small = minimize().only_finding().at("case");
  const Result fixed = run("minimize cases " + small + " ./" + small, "BUGGY_FIXED=1");
  EXPECT_EQ(fixed.status, 0);
  EXPECT_EQ(fixed.summary.at("fixed_cases"), small);
  EXPECT_EQ(fixed.summary.at("passing_cases"), "cases/1.case");
  EXPECT_THAT(fixed.out, HasSubstr("fixed   " + small));
  const Result blind = run("minimize --disable wrong-result " + small);
  EXPECT_EQ(blind.summary.at("passing_cases"), small);
  const Result stale = run("minimize " + small, "BUGGY_CHANGED=1");
  EXPECT_EQ(stale.status, 2);
  EXPECT_EQ(stale.summary.at("stale_cases"), small);
  EXPECT_THAT(stale.out, HasSubstr("stale   " + small));
}

TEST_F(Minimize, APassOnTheEmulatorDoesNotFixWhatAGpuFound) {
  const std::string path = add_case("host.trouble", "n = 0", "signature illegal-address|kernel");
  EXPECT_EQ(minimize().summary.at("passing_cases"), path);
}

TEST_F(Minimize, WithNothingToReadSaysOnlyThat) {
  const Result result = run("minimize missing");
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.out + result.err, "warpfuzz: there is no file or folder missing\n");
}

TEST_F(Minimize, ShrinksNoLongerThanItIsAllowed) {
  add_case("host.trouble", "n = 50\ntrouble = 1");
  const Result result = minimize("--shrink-time 0");
  EXPECT_THAT(result.only_finding().at("input"), HasSubstr("n = 50"));
  EXPECT_EQ(result.summary.at("unfinished_cases"), result.only_finding().at("case"));
}

TEST_F(Minimize, RacesAndBadAddressesNameTheirMemory) {
  add_random("three.exchange", 10);
  const Result result = minimize();
  ASSERT_THAT(result.findings, testing::Not(testing::IsEmpty()));
  for (const Fields& finding : result.findings)
    EXPECT_THAT(finding.at("message"), HasSubstr(" of " + finding.at("memory")));
}

TEST_F(Minimize, ASuppressedCaseIsNeitherReportedNorFixed) {
  add_case("host.trouble", "n = 50\ntrouble = 1", "signature wrong-result|n is small");
  write_file_atomically(folder / "rules", "kind=wrong-result");
  const Result result = minimize("--suppressions rules");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.summary.at("suppressed") + result.summary.at("fixed_cases"), "1");
}

TEST_F(Minimize, AFlakyFailureIsRetriedShrunkAndRated) {
  add_case("host.flaky", "n = 98765", "signature wrong-result|luck holds");
  const Result result = run("minimize cases --attempts 12");
  const Fields finding = result.only_finding();
  EXPECT_EQ(finding.at("input"), "n = 1234");
  EXPECT_EQ(finding.at("flaky"), R"({"attempts":12,"failures":3})");
  EXPECT_THAT(result.out, HasSubstr("came back in 3 of 12"));
}

TEST_F(Minimize, EndsWhenTimeIsUpThoughACaseHangs) {
  const std::string hangs = add_case("host.trouble", "n = 50\ntrouble = 3");
  const Result result = minimize("--timeout 1h --time 1s");
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.summary.at("not_run_cases"), hangs);
  EXPECT_THAT(result.out, HasSubstr("for want of --time"));
}

TEST_F(Minimize, CtrlCReportsWhatIsKnown) {
  const std::string fails = add_case("host.trouble", "n = 50\ntrouble = 1");
  add_case("host.trouble", "n = 50\ntrouble = 3");
  const pid_t supervisor = start("minimize cases --timeout 1h --jobs 1");
  EXPECT_TRUE(eventually([&] { return std::filesystem::exists(folder / "hanging"); }));
  kill(-supervisor, SIGINT);
  const Result result = finish(supervisor);
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(each(result, "case"), ElementsAre(fails));
  EXPECT_EQ(result.summary.at("unfinished_cases"), fails);
}

TEST_F(Minimize, BareScriptsRunUnderTheTargetThatIsGiven) {
  const Choices choices = {{.label = "trouble", .value = 1}, {.label = "n", .value = 60}};
  write_file_atomically(folder / "cases/crash-1", encode_script({.choices = choices}));
  EXPECT_EQ(minimize("--target host.trouble").only_finding().at("input"), "trouble = wrong result\nn = 17");
  const Fields replayed = run("replay cases --target host.trouble").only_finding();
  EXPECT_EQ(run_shell(replayed.at("replay")).only_finding().at("input"), "trouble = wrong result\nn = 60");
}

}  // namespace
}  // namespace warpfuzz
