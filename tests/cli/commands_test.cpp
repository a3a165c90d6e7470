#include <set>

#include "cli/program.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Commands = Program;

TEST_F(Commands, ListNamesCorrectTargetsOrPlantedOnes) {
  EXPECT_EQ(run("list").out, "device.count\ndevice.halve\nvector.column\nvector.twice\n");
  EXPECT_EQ(run("list --out x --seed 1 --backend emulator").out, run("list").out);
  EXPECT_THAT(run("list --planted").out,
              AllOf(HasSubstr("vector.twice+overrun\n"), Not(HasSubstr("vector.twice\n"))));
}

TEST_F(Commands, OnlyAPatternWithAPlusSelectsPlantedDefects) {
  const auto selected = [&](const std::string& patterns) {
    return run("check --cases 0 " + patterns).summary["targets"];
  };
  EXPECT_THAT(selected("vector"), AllOf(HasSubstr("vector.column"), HasSubstr("vector.twice"),
                                        Not(HasSubstr("+")), Not(HasSubstr("device."))));
  EXPECT_THAT(selected("'*twice*'"), AllOf(HasSubstr("vector.twice"), Not(HasSubstr("+"))));
  EXPECT_THAT(selected("vector+short"), AllOf(HasSubstr("vector.twice+short"), Not(HasSubstr("overrun"))));
}

TEST_F(Commands, BadUsageIsExit2WithTheCause) {
  write_file_atomically(folder / "bad.supp", "\nkind=nonsense\n");
  write_file_atomically(folder / "new.case", "warpfuzz case 2\n");
  write_file_atomically(folder / "gone.case", "warpfuzz case 1\ntarget a.b\nchoices {\n}\n");
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"chekc", "'chekc' is no command"},
      {"check --nope", "--nope"},
      {"check vector nothing", "no target matches 'nothing'"},
      {"check --cases -1", "--cases: expected a whole number"},
      {"fuzz --time soon", "--time: expected a time"},
      {"fuzz --jobs 0", "--jobs: expected"},
      {"check --memory-cap 5", "--memory-cap: expected a size"},
      {"check --size large", "needs --backend gpu"},
      {"check --device voodoo", "h100"},
      {"check --disable hang,bugs", "'bugs' is no kind"},
      {"check --suppressions bad.supp", "bad.supp:2: "},
      {"check --corpus nowhere", "no folder nowhere"},
      {"check --junit bad.supp/x.xml", "bad.supp"},
      {"check host.models+old --device a100", "no selected target supports"},
      {"replay", "CASE_OR_DIR"},
      {"replay missing.case", "cannot read missing.case"},
      {"replay new.case", "format version 2"},
      {"replay gone.case", "gone.case: this program has no target 'a.b'"}};
  for (const auto& [arguments, message] : mistakes) {
    const Result result = run(arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_THAT(run("fuzz --help").out, AllOf(HasSubstr("--time TIME"), HasSubstr("Example:")));
}

TEST_F(Commands, CheckPassesCorrectKernelsAndCountsWhatItRan) {
  const Result result = run("check vector --cases 150 --seed 7 --junit junit.xml");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr("--seed 7"));
  EXPECT_EQ(result.summary.at("findings"), "");
  EXPECT_EQ(result.count("cases"), 300);
  EXPECT_EQ(result.count("launches"), 300);
  EXPECT_THAT(read_file(folder / "junit.xml"), HasSubstr(R"(tests="2" failures="0" errors="0")"));
}

TEST_F(Commands, AFindingShowsEverythingAndItsCommandReplaysIt) {
  const Result result = run("check vector.twice+overrun --seed 1 --out \"it's here\"");
  const Fields finding = result.only_finding();
  EXPECT_EQ(finding.at("signature"),
            "out-of-bounds|sample::twice|__global__ void twice(int* x) { x[threadIdx.x] *= 2; }");
  for (const char* part :
       {"out-of-bounds in vector.twice+overrun", "'x'", "thread 33 of block 0", "kernels.cu:5",
        "x[threadIdx.x] *= 2;", "sample::twice <<<1, 34>>>", "n = 33", "33 values, zeros"}) {
    EXPECT_THAT(result.out, HasSubstr(part));
  }
  EXPECT_THAT(result.out, HasSubstr(finding.at("replay")));
  // Only a search tries other schedules and models.
  Fields replayed = finding;
  EXPECT_EQ(replayed.erase("schedule_dependence") + replayed.erase("device_dependence"), 2);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(run_shell(finding.at("replay")).only_finding(), replayed);
}

TEST_F(Commands, AWrongResultGivesExpectedAgainstActual) {
  const Fields finding = run("check vector.twice+short --seed 1").only_finding();
  EXPECT_EQ(finding.at("signature"), "wrong-result|2x");
  EXPECT_EQ(finding.at("input"), "n = 5\nx = [1, 1, 1, 1, 1]");
  EXPECT_EQ(finding.at("expected") + " " + finding.at("actual"), "2 1");
  EXPECT_EQ(finding.at("schedule"), "0");
  EXPECT_THAT(finding.at("kernel"), HasSubstr("sample::twice"));
}

TEST_F(Commands, AFindingThatCannotBeSavedIsStillShrunkAndPrinted) {
  write_file_atomically(folder / "file", "");
  const Result result = run("check vector.twice+overrun --seed 1 --out file");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("cannot create the folder file/"));
  EXPECT_THAT(result.out, HasSubstr("n = 33"));
}

TEST_F(Commands, UnwrittenOutputIsNotAlsoAWrongResult) {
  const Fields finding = run("check vector.column+unwritten --seed 1").only_finding();
  EXPECT_EQ(finding.at("kind"), "uninitialized-read");
  EXPECT_THAT(finding.at("message"), HasSubstr("element 1 of 'column'"));
  EXPECT_EQ(
      run("check vector.column+unwritten --seed 1 --disable uninitialized-read").only_finding().at("kind"),
      "wrong-result");
}

TEST_F(Commands, BothSearchesShrinkAHugeStrideToThreeRows) {
  for (const std::string search : {"check", "fuzz --jobs 1 --stop-at-first"}) {
    const Result result = run(search + " vector.column+index32 --seed 2");
    ASSERT_EQ(result.status, 1) << result.err;
    for (const Fields& finding : result.findings) {
      EXPECT_THAT(finding.at("input"), HasSubstr("matrix is 3 x 1 with a stride of 1073741824 (2^30)"));
    }
  }
}

TEST_F(Commands, FuzzGetsPastTwoMagicConstantsWhereCheckDoesNot) {
  EXPECT_EQ(run("check device.lock+magic --seed 1 --cases 2000").status, 0);
  const Fields finding =
      run("fuzz device.lock+magic --seed 1 --jobs 1 --time 2m --stop-at-first").only_finding();
  EXPECT_EQ(finding.at("input"), "first = 1554098974\nsecond = 3237998146");
}

TEST_F(Commands, FuzzRepeatsFromItsSeed) {
  const auto cases_to_find = [&](int seed) {
    return run("fuzz device.lock+magic --no-corpus --jobs 1 --stop-at-first --seed " + std::to_string(seed))
        .count("cases");
  };
  EXPECT_EQ(cases_to_find(1), cases_to_find(1));
  EXPECT_GT((std::set{cases_to_find(1), cases_to_find(2), cases_to_find(3)}).size(), 1);
}

TEST_F(Commands, FuzzSharesItsTimeAndLeavesACorpusThatReplays) {
  const Result fuzzed = run("fuzz --time 1s --jobs 2 --seed 1");
  EXPECT_EQ(fuzzed.status, 0) << fuzzed.out << fuzzed.err;
  EXPECT_THAT(fuzzed.summary.at("targets"), Not(HasSubstr(R"("cases":0,)")));
  const Result replayed = run("replay warpfuzz-out/corpus");
  EXPECT_EQ(replayed.status, 0) << replayed.err;
  EXPECT_GE(replayed.count("cases"), 2);
  EXPECT_EQ(run("check --cases 0 --corpus warpfuzz-out/corpus").count("cases"), replayed.count("cases"));
}

TEST_F(Commands, CheckReplaysTheCorpusFirstAndSkipsDamagedFiles) {
  run("check vector.twice+short --seed 1");
  write_file_atomically(folder / "warpfuzz-out/findings/vector.twice+short/damaged.case",
                        "warpfuzz case 1\ntarg");
  const Result result =
      run("check vector.twice+short --cases 0 --corpus warpfuzz-out/findings --out other --junit junit.xml");
  EXPECT_THAT(result.only_finding().at("case"), HasSubstr("warpfuzz-out/findings/"));
  EXPECT_THAT(result.err, HasSubstr("damaged.case:2: "));
  EXPECT_THAT(read_file(folder / "junit.xml"), HasSubstr(R"(<failure type="wrong-result")"));
  const Result idle = run("check vector.twice+short --cases 0 --corpus warpfuzz-out/findings --no-corpus");
  EXPECT_EQ(idle.status, 2);
  EXPECT_THAT(idle.err, HasSubstr("no case was run"));
}

TEST_F(Commands, CheckNamesTheCasesThatNoTargetLoads) {
  const std::string saved = "warpfuzz case 1\ntarget vector.gone\nchoices {\n}\n";
  write_file_atomically(folder / "corpus/vector.gone/a.case", saved);
  write_file_atomically(folder / "corpus/loose.case", saved);
  const Result result = run("check vector.twice --cases 20 --seed 1 --corpus corpus");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("corpus/vector.gone is stale, with 1 case"));
  EXPECT_THAT(result.err, HasSubstr("leaving out 1 case in corpus"));
}

TEST_F(Commands, ReplayGoesOnPastABadFile) {
  run("check vector.twice+short --seed 1");
  write_file_atomically(folder / "warpfuzz-out/findings/a.case", "warpfuzz case 1\ntarg");
  const Result result = run("replay absent warpfuzz-out/records warpfuzz-out/findings");
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.findings.at(0).at("kind"), "wrong-result");
  EXPECT_THAT(result.err, HasSubstr("a.case:2: "));
  EXPECT_EQ(result.summary.at("damaged_cases"), "absent\nwarpfuzz-out/records\nwarpfuzz-out/findings/a.case");
}

TEST_F(Commands, SuppressedFindingsAreCountedButDoNotFail) {
  write_file_atomically(folder / "known.supp", "kind=out-of-bounds kernel=twice file=*.cu\r\n");
  const Result result = run("check vector.twice+overrun --seed 1 --cases 100 --suppressions known.supp");
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_THAT(result.out, HasSubstr("no findings, 1 suppressed"));
  EXPECT_EQ(result.count("suppressed"), 1);
}

TEST_F(Commands, TheLaterOfDisableAndEnableHolds) {
  EXPECT_EQ(run("check vector.twice+short --seed 1 --enable wrong-result --disable hang,wrong-result").status,
            0);
  EXPECT_EQ(run("check vector.twice+short --seed 1 --disable wrong-result --enable wrong-result").status, 1);
}

TEST_F(Commands, ACaseGoesOnPastADisabledFault) {
  const Result result = run("check vector.twice+overrun --seed 1 --cases 50 --disable out-of-bounds");
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_EQ(result.count("cases"), 50);
  EXPECT_EQ(result.count("skipped"), 0);
}

TEST_F(Commands, CasesRangeOverDeviceModelsAndSetUpRunsOnce) {
  const Fields finding = run("check host.models+old --cases 20").only_finding();
  EXPECT_EQ(finding.at("signature") + " " + finding.at("device"), "wrong-result|the card is new v100");
  EXPECT_EQ(run_shell(finding.at("replay")).status, 1);
  EXPECT_EQ(run_shell(finding.at("replay") + " --device h100").status, 0);
  EXPECT_EQ(run("check host.models+old --cases 20 --device h100").status, 0);
}

TEST_F(Commands, TheReplayCommandKeepsAPinnedModelThatTheCaseDoesNotName) {
  write_file_atomically(folder / "kept/host.models+old/new.case",
                        "warpfuzz case 1\ntarget host.models+old\ndevice h100\nchoices {\n}\n");
  const Fields finding = run("check host.models+old --corpus kept --cases 0 --device v100").only_finding();
  EXPECT_EQ(run_shell(finding.at("replay")).only_finding().at("device"), "v100");
}

TEST_F(Commands, ACaseOfAModelThatItsTargetNoLongerListsIsStaleAndNoFinding) {
  write_file_atomically(folder / "kept/host.models+old/t4.case",
                        "warpfuzz case 1\ntarget host.models+old\ndevice t4\nchoices {\n}\n");
  for (const std::string command :
       {"check host.models+old --corpus kept --cases 0", "replay kept", "minimize kept"}) {
    const Result result = run(command);
    EXPECT_EQ(result.summary.at("findings"), "") << command;
    EXPECT_EQ(result.count("stale"), 1) << command;
    EXPECT_THAT(result.err, HasSubstr("t4.case is stale: host.models+old does not list the device model t4"));
  }
  EXPECT_EQ(run("replay kept --device v100").status, 1);
}

TEST_F(Commands, ALaunchOverItsBudgetGetsTenTimesAsMuch) {
  for (const std::string search : {"check --cases 3", "fuzz --jobs 1 --time 0.1"}) {
    EXPECT_EQ(run(search + " device.count --instruction-budget 2000").status, 0);
    const Fields finding = run(search + " device.count --instruction-budget 100").only_finding();
    EXPECT_EQ(finding.at("kind") + " " + finding.at("unproven"), "hang true");
    EXPECT_THAT(finding.at("replay"), HasSubstr("--instruction-budget 100"));
  }
}

TEST_F(Commands, DeviceTimeDoesNotCountAgainstTheTimeout) {
  const Fields finding =
      run("check device.count+endless --timeout 300ms --instruction-budget 5e6 --shrink-time 0")
          .only_finding();
  EXPECT_EQ(finding.count("host_side"), 0);
  EXPECT_EQ(finding.at("unproven"), "true");
}

}  // namespace
}  // namespace warpfuzz
