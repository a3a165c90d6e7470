#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "cli/campaign_fixture.hpp"
#include "reports/records/reader.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;

class Campaigns : public CampaignProgram {
 protected:
  Result find_bug(const std::string& arguments) { return run("fuzz --jobs 1 --stop-at-first " + arguments); }

  /// Of the first target of the latest run, as its record has it now.
  TargetRecord recorded() const {
    std::vector<std::string> damaged;
    const std::vector<RunRecord> runs = read_runs(folder / "warpfuzz-out", damaged);
    return runs.empty() || runs.back().targets.empty() ? TargetRecord{} : runs.back().targets[0];
  }

  /// It leaves the output of a running campaign alone.
  std::string status() const {
    const std::string file = folder / "status.txt";
    const std::string command =
        shell_command(std::array<std::string, 3>{SAMPLE_PROPERTIES, "status", folder / "warpfuzz-out"});
    // NOLINTNEXTLINE(bugprone-command-processor): the command is the test's own.
    EXPECT_NE(std::system((command + " >" + shell_quote(file) + " 2>&1").c_str()), -1);
    return read_file(file);
  }
};

TEST_F(Campaigns, AKnownBugIsReportedAgainButNotSavedAgain) {
  const Fields first = find_bug("vector.twice+overrun --seed 1").only_finding();
  const Files saved = files_in("warpfuzz-out");
  const Result again = find_bug("vector.twice+overrun --seed 2");
  EXPECT_EQ(again.only_finding().at("case"), first.at("case"));
  EXPECT_EQ(files_in("warpfuzz-out"), saved);

  const Result other = run("fuzz vector.twice --jobs 1 --time 0.1");
  EXPECT_EQ(other.status, 0);
  EXPECT_THAT(other.findings, IsEmpty());
}

TEST_F(Campaigns, ResumingShrinksWhatAKilledRunCouldNot) {
  const Fields first = find_bug("vector.twice+overrun --seed 1").only_finding();
  std::filesystem::remove_all(folder / "warpfuzz-out/findings");
  const Result resumed = find_bug("vector.twice+overrun --seed 2");
  EXPECT_EQ(resumed.only_finding().at("input"), first.at("input"));
  EXPECT_EQ(resumed.count("cases"), 1);
  EXPECT_EQ(files_in("warpfuzz-out/originals").size(), 1);
}

TEST_F(Campaigns, ResumingStartsFromTheCorpus) {
  write_file_atomically(
      folder / "warpfuzz-out/corpus/device.lock+magic/key.case",
      "warpfuzz case 1\ntarget device.lock+magic\nchoices {\nfirst = 1554098974\nsecond = 3237998146\n}\n");
  EXPECT_EQ(find_bug("device.lock+magic --seed 1").count("cases"), 1);
  EXPECT_GT(find_bug("device.lock+magic --seed 1 --no-corpus").count("cases"), 1);
}

TEST_F(Campaigns, ResumingKeepsWhatEachTargetYields) {
  const auto seconds_of_yield = [&] {
    const JsonFields extra = recorded().extra;
    return std::get<double>(std::ranges::find(extra, "gain_seconds", &JsonFields::value_type::first)->second);
  };
  run("fuzz vector.twice --jobs 1 --time 0.6");
  const double before = seconds_of_yield();
  EXPECT_GE(before, 0.2);
  run("fuzz vector.twice --jobs 1 --time 0.1");
  EXPECT_NEAR(seconds_of_yield(), before / 2 + recorded().seconds, before / 4);
}

TEST_F(Campaigns, ARunningCampaignPicksUpTheCasesOfAnother) {
  const pid_t campaign = start("fuzz vector.twice --jobs 1 --no-corpus");
  ASSERT_TRUE(eventually([&] { return !files_in("warpfuzz-out/corpus").empty(); }));
  write_file_atomically(folder / "warpfuzz-out/corpus/vector.twice/theirs.case",
                        "warpfuzz case 1\ntarget vector.twice\ndigest 1 1\nchoices {\n}\n");
  // Only running it can show that it is stale.
  EXPECT_TRUE(eventually([&] { return has_printed("stderr", "theirs.case is stale"); }));
  kill(campaign, SIGTERM);
  EXPECT_EQ(finish(campaign).count("stale"), 1);
}

TEST_F(Campaigns, ABaselineLetsOnlyNewBugsFail) {
  EXPECT_EQ(find_bug("vector.twice+overrun --seed 1").status, 1);
  std::filesystem::rename(folder / "result.json", folder / "known.json");
  for (const std::string search : {"check --cases 50", "fuzz --jobs 1 --time 0.1"}) {
    const Result known = run(search + " vector.twice+overrun --seed 1 --baseline known.json");
    EXPECT_EQ(known.status, 0) << known.out;
    EXPECT_THAT(known.out, HasSubstr("no findings, 1 known from the baseline"));
    // What a run has excused is in its own JSON, so that can be the next baseline.
    std::filesystem::rename(folder / "result.json", folder / "known.json");
  }
  EXPECT_EQ(run("check vector.twice+overrun vector.twice+short --seed 1 --baseline known.json")
                .only_finding()
                .at("target"),
            "vector.twice+short");
  run("report --format json -o report.json");
  EXPECT_EQ(
      run("check vector.twice+overrun vector.twice+short --seed 2 --cases 50 --baseline report.json").status,
      0);
}

TEST_F(Campaigns, ABaselineOfSignaturesHidesNoOtherBugOfTheTarget) {
  write_file_atomically(folder / "known.txt", "# Until the next release.\r\nwrong-result|n is small\r\n");
  EXPECT_EQ(find_bug("host.two+bugs --seed 1 --baseline known.txt").only_finding().at("kind"), "crash");
  for (const char* text : {"n is small\n", "{\"findings\": [", "{}"}) {
    write_file_atomically(folder / "known.txt", text);
    const Result result = run("check --baseline known.txt");
    EXPECT_EQ(result.status, 2) << text;
    EXPECT_THAT(result.err, HasSubstr("--baseline: known.txt"));
  }
}

TEST_F(Campaigns, CasesThatFailAreBredFromButStayOutOfTheCorpus) {
  const Result result = fuzz_until("maze.walk+tiring --seed 1 --shrink-time 0",
                                   [&] { return files_in("warpfuzz-out/failing-corpus").size() >= 3; });
  EXPECT_GT(std::stoi(result.only_finding().at("occurrences")), 1);
  EXPECT_EQ(files_in("warpfuzz-out/findings").size(), 1);
  EXPECT_EQ(run("replay warpfuzz-out/corpus").status, 0);
}

TEST_F(Campaigns, AKnownHangNoLongerTakesTheWholeTimeout) {
  const Result result = fuzz_until("maze.gate+stuck --seed 1 --timeout 1s --shrink-time 0",
                                   [&] { return count_named(recorded().counts, "skipped") >= 10; });
  // Had they been given the full time, they would be occurrences.
  EXPECT_EQ(result.only_finding().at("occurrences"), "1");
}

TEST_F(Campaigns, TheDiskCapStopsTheSavingAndNotTheSearch) {
  const std::string ballast = folder / "warpfuzz-out/corpus/maze.walk+sound/ballast.case";
  write_file_atomically(ballast, "");
  constexpr uint64_t kRoom = 3;
  std::filesystem::resize_file(ballast, (uint64_t{16} << 20) - kRoom * 4096);
  const Result result = fuzz_until("maze.walk+sound --seed 1 --disk-cap 16M --no-corpus",
                                   [&] { return count_named(recorded().counts, "corpus") >= 10; });
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("has used its share of the --disk-cap"));
  EXPECT_EQ(files_in("warpfuzz-out/corpus").size(), 1 + kRoom);
}

TEST_F(Campaigns, DamagedFilesAreSkippedAndNewerOnesRefusedAndAllAreLeftAlone) {
  const std::string corpus = "warpfuzz-out/corpus/vector.twice/";
  write_file_atomically(folder / (corpus + "damaged.case"), "warpfuzz case 1\ntarg");
  write_file_atomically(folder / "warpfuzz-out/records/runs/damaged.json", "{\"vers");
  const Result damaged = run("fuzz vector.twice --jobs 1 --time 0.1");
  EXPECT_EQ(damaged.status, 0);
  EXPECT_THAT(damaged.err,
              AllOf(HasSubstr("skipping " + corpus + "damaged.case:2"), HasSubstr("damaged.json")));

  write_file_atomically(folder / (corpus + "newer.case"), "warpfuzz case 99\n");
  const Files cases = files_in("warpfuzz-out");
  const Result newer = run("fuzz vector.twice --jobs 1 --time 0.1");
  EXPECT_EQ(newer.status, 2);
  EXPECT_THAT(newer.err, HasSubstr("newer.case:1: the case has format version 99"));
  EXPECT_THAT(files_in("warpfuzz-out"), IsSupersetOf(cases));

  std::string record = files_in("warpfuzz-out/records/runs", ".json").begin()->second;
  record.insert(record.find_first_of("0123456789", record.find("\"version\"")), "9");
  write_file_atomically(folder / "warpfuzz-out/records/runs/newer.json", record);
  const Files all = files_in("warpfuzz-out", "");
  for (const char* command : {"fuzz vector.twice", "status"}) {
    const Result result = run(command);
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("newer.json"));
  }
  EXPECT_EQ(files_in("warpfuzz-out", ""), all);
}

TEST_F(Campaigns, StatusTellsRunningKilledAndEndedApart) {
  EXPECT_THAT(run("status").err, HasSubstr("no campaign has left a record under warpfuzz-out"));
  const pid_t campaign = start("fuzz vector.twice+overrun --jobs 1 --seed 5");
  EXPECT_TRUE(eventually(
      [&] { return count_named(recorded().counts, "cases") > 0 && has_printed("stdout", "replay"); }));
  EXPECT_THAT(status(), AllOf(testing::StartsWith("running "), HasSubstr("--seed 5"),
                              HasSubstr("> vector.twice+overrun"),
                              HasSubstr("1 open bug\n  out-of-bounds in vector.twice+overrun: ")));
  kill(campaign, SIGKILL);
  // Nobody has waited for it yet.
  EXPECT_TRUE(eventually([&] { return status().starts_with("killed "); }));
  finish(campaign);

  const Result killed = run("status");
  EXPECT_EQ(killed.status, 0);
  EXPECT_THAT(killed.summary.at("campaigns"), HasSubstr(R"("state":"killed")"));
  EXPECT_THAT(killed.summary.at("targets"), HasSubstr(R"("bugs":1)"));
  EXPECT_EQ(killed.findings.size(), 1);
  run("fuzz vector.twice --jobs 1 --time 0.1");
  EXPECT_THAT(run("status").summary.at("campaigns"), HasSubstr(R"("state":"ended")"));
}

TEST_F(Campaigns, StatusAddsUpOneNightsCampaignsAndLeavesOutTheNightBefore) {
  constexpr double kHour = 3600;
  const double now = time_now();
  const auto leave_record = [&](const std::string& host, double hours_ago, double hours, bool finished) {
    const RunRecord record = {.origin = {host, "fuzz", host},
                              .started = now - hours_ago * kHour,
                              .updated = now - (hours_ago - hours) * kHour,
                              .finished = finished,
                              .targets = {{.target = "a.b", .counts = {{"cases", 100}}}}};
    write_file_atomically(folder / ("warpfuzz-out/records/runs/" + host + ".json"), record_to_json(record));
  };
  leave_record("yesterday", 20, 8, true);
  leave_record("silent", 9, 1, false);
  leave_record("whole", 8.5, 8, true);
  leave_record("requeued", 0.2, 0.2, false);
  const Result result = run("status");
  EXPECT_THAT(result.out, AllOf(HasSubstr("killed      silent,"), HasSubstr("ended       whole,"),
                                HasSubstr("running     requeued,"), HasSubstr("and 1 earlier campaign")));
  EXPECT_THAT(result.summary.at("targets"), HasSubstr(R"("cases":300)"));
}

TEST_F(Campaigns, ATerminalGetsATableThatIsRedrawn) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0) GTEST_SKIP() << "no pseudo-terminal";
  write_file_atomically(folder / "on-terminal", std::string("exec \"$@\" 2>") + ptsname(terminal));
  std::string screen;
  const Result result = fuzz_until(
      "vector",
      [&] {
        std::array<char, 4096> buffer{};
        screen.append(buffer.data(), std::max<ssize_t>(read(terminal, buffer.data(), buffer.size()), 0));
        return screen.find("\x1b[3A\x1b[J") != std::string::npos;
      },
      "TERM=xterm sh on-terminal");
  close(terminal);
  EXPECT_THAT(screen,
              AllOf(HasSubstr("edges corpus"), HasSubstr("> vector.column"), HasSubstr(" of 10 min")));
  EXPECT_THAT(result.out, Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace warpfuzz
