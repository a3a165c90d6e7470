#include <filesystem>
#include <thread>

#include "reports/recorded.hpp"
#include "reports/records/project_paths.hpp"
#include "reports/records/pruning.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::ThrowsMessage;

class RecordsTest : public Recorded {
 protected:
  static Retrial pass_of(const ReportedFinding& reported) {
    return {.target = reported.target, .case_path = reported.case_path, .device = reported.device};
  }

  bool is_fixed_after(const Retrial& retrial, std::vector<std::string> options = {}) {
    start("replay", std::move(options)).add_retrial(retrial);
    return read().bugs.at(0).fixed.has_value();
  }

  /// Makes every record as if it had been written two days ago.
  void age_records() const {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(out + "/records"))
      fs::last_write_time(entry.path(), entry.last_write_time() - std::chrono::hours(48));
  }

  /// Gives the finished run the name of an earlier year, since names of one second sort at random.
  void finish_long_ago(RecordWriter& writer, const std::string& year = "1999") const {
    writer.finish(false, FindingLog());
    const fs::path folder = fs::path(out) / kRunRecords;
    RunRecord run;
    record_from_json(read_file(folder / (writer.run_id() + ".json")), run);
    fs::remove(folder / (writer.run_id() + ".json"));
    run.origin.run = year + writer.run_id().substr(4);
    write_file_atomically(folder / (run.origin.run + ".json"), record_to_json(run));
  }

  void add_runs(const std::string& command, size_t count) {
    for (size_t run = 0; run < count; ++run) start(command).finish(false, FindingLog());
  }

  size_t files_in(std::string_view folder) const {
    return static_cast<size_t>(std::distance(fs::directory_iterator(fs::path(out) / folder), {}));
  }

  std::string only_file_in(std::string_view folder) const {
    return fs::directory_iterator(fs::path(out) / folder)->path();
  }
};

TEST_F(RecordsTest, OneBugAppearsOnceWithItsSmallestCase) {
  const ReportedFinding smallest = finding_with("n = 2");
  ReportedFinding flaky = finding_with("n = 1");
  flaky.flaky = {1, 10};
  for (const ReportedFinding& reported :
       {finding_with("n = 0\nm = 0"), smallest, finding_with("n = 9"), flaky})
    start("fuzz").add_finding(reported);
  start("fuzz").add_finding(finding_with("n = 2", FindingKind::OutOfBounds, 4));
  const Records records = read();
  ASSERT_THAT(records.bugs, SizeIs(2));
  const Bug& bug = records.bugs[1];
  EXPECT_EQ(bug.reported.signature, "out-of-bounds|sum|out[i] = 1;");
  EXPECT_EQ(bug.reported.case_path, smallest.case_path);
  EXPECT_EQ(bug.reported.occurrences, 4U);
  EXPECT_EQ(bug.runs, 4U);
  EXPECT_FALSE(bug.reported.flaky);
}

TEST_F(RecordsTest, WhatOneCommandLearntOfACaseOutlastsALaterReplay) {
  ReportedFinding reported = finding_with("n = 1");
  reported.on_schedule = {true, "2 of 16 schedules fail"};
  start("minimize").add_finding(reported);
  reported.on_schedule.reset();
  reported.wrong_cells = {2, 3, 2, {{1, 2}}};
  start("replay").add_finding(reported);
  const ReportedFinding merged = read().bugs.at(0).reported;
  EXPECT_EQ(merged.on_schedule.value_or(Dependence{}).detail, "2 of 16 schedules fail");
  EXPECT_THAT(merged.wrong_cells.value_or(WrongCells{}).runs, ElementsAre(std::pair(1, 2)));
}

TEST_F(RecordsTest, ASymptomFoldsIntoItsBugUntilItComesAlone) {
  ReportedFinding cause = finding_with("n = 1");
  const ReportedFinding symptom = finding_with("n = 1", FindingKind::WrongResult);
  start("fuzz").add_finding(symptom);
  cause.related = {symptom.signature};
  start("minimize").add_finding(cause);
  RecordWriter both = start("check");
  both.add_finding(finding_with("n = 5"));
  both.add_finding(symptom);
  EXPECT_THAT(read().bugs, SizeIs(1));
  start("check").add_finding(symptom);
  EXPECT_THAT(read().bugs, SizeIs(2));
}

TEST_F(RecordsTest, APassingCaseFixesItsBugAndALaterSightOpensItAgain) {
  const ReportedFinding reported = finding_with("n = 1");
  start("check").add_finding(reported);
  EXPECT_TRUE(is_fixed_after(pass_of(reported)));
  const ReportedFinding larger = finding_with("n = 500");
  start("fuzz").add_finding(larger);
  const Bug bug = read().bugs.at(0);
  EXPECT_FALSE(bug.fixed);
  EXPECT_EQ(bug.reported.case_path, larger.case_path);
}

TEST_F(RecordsTest, APassThatCouldNotHaveShownTheBugFixesNothing) {
  const std::vector<std::string> strict = {"--report-same-value-stores"};
  const ReportedFinding reported = finding_with("n = 1", FindingKind::DataRace);
  start("check", strict).add_finding(reported);
  std::vector<Retrial> blind(7, pass_of(reported));
  blind[0].checks.set(FindingKind::DataRace, false);
  blind[1].device = "v100";
  blind[2].target = "demo.other";
  blind[3].case_path = finding_with("n = 2").case_path;
  blind[4].findings = {reported.finding};
  blind[5].findings = {finding_with("n = 1", FindingKind::Hang).finding};
  blind[6].gpu = "a card";
  for (size_t i = 0; i < blind.size(); ++i) EXPECT_FALSE(is_fixed_after(blind[i], strict)) << i;
  EXPECT_FALSE(is_fixed_after(pass_of(reported)));
  blind[3].saved_signature = reported.signature;
  EXPECT_TRUE(is_fixed_after(blind[3], strict));
}

TEST_F(RecordsTest, OnlyARaceNeedsTheSameValueStoresToBeReportedAgain) {
  const ReportedFinding reported = finding_with("n = 1");
  start("check", {"--report-same-value-stores"}).add_finding(reported);
  EXPECT_TRUE(is_fixed_after(pass_of(reported)));
}

TEST(Scrutinies, ACaseFileIsPresumedToNeedTheBackEndThatSeesItsKind) {
  const auto is_tested = [](FindingKind kind, bool on_gpu) {
    return could_show(kind, presumed_configuration(kind, {on_gpu}), {on_gpu});
  };
  for (const bool on_gpu : {false, true}) {
    EXPECT_TRUE(is_tested(FindingKind::WrongResult, on_gpu));
    EXPECT_EQ(is_tested(FindingKind::IllegalAddress, on_gpu), on_gpu);
    EXPECT_EQ(is_tested(FindingKind::DataRace, on_gpu), !on_gpu);
  }
}

TEST_F(RecordsTest, PruningDropsOldRunsAndRepeatsButNoBugFixOrSource) {
  const ReportedFinding repeated = finding_with("n = 1");
  const ReportedFinding cured = finding_with("n = 2", FindingKind::Hang);
  RecordWriter first = start("check");
  first.add_finding(cured);
  finish_long_ago(first);
  start("replay").add_retrial(pass_of(cured));
  for (size_t run = 0; run < kLeastRunsToPrune; ++run) {
    RecordWriter writer = start("check");
    writer.add_finding(repeated);
    finish_long_ago(writer);
  }
  RecordWriter campaign = start("fuzz");
  finish_long_ago(campaign);
  write_file_atomically(fs::path(out) / kSourceCopies / "unnamed", "text");
  for (size_t run = 0; run < kKeptRuns; ++run) {
    RecordWriter writer = start("check");
    finish_long_ago(writer, "2000");
  }
  EXPECT_EQ(files_in(kRunRecords), kKeptRuns + kLeastRunsToPrune + 2);

  age_records();
  add_runs("check", 1);
  const Records records = read();
  EXPECT_THAT(records.runs, SizeIs(kKeptRuns + 1));
  EXPECT_EQ(std::ranges::count(records.runs, "fuzz", [](const RunRecord& run) { return run.origin.command; }),
            1);
  EXPECT_EQ(files_in(kFindingRecords), 2);
  ASSERT_THAT(records.bugs, SizeIs(2));
  EXPECT_TRUE(records.bugs[0].fixed);
  EXPECT_FALSE(records.bugs[1].fixed);
  EXPECT_EQ(records.bugs[1].reported.case_path, repeated.case_path);
  EXPECT_THAT(read_file(only_file_in(kSourceCopies)), HasSubstr("out[i] = 1;"));
  EXPECT_EQ(files_in(kSourceCopies), 1);
}

TEST_F(RecordsTest, AFolderThatALaterVersionWritesToIsNotPruned) {
  add_runs("check", kKeptRuns + kLeastRunsToPrune);
  write_file_atomically(fs::path(out) / kFindingRecords / "new.json",
                        R"({"format": "warpfuzz-finding", "version": 2})");
  age_records();
  add_runs("check", 1);
  EXPECT_EQ(files_in(kRunRecords), kKeptRuns + kLeastRunsToPrune + 1);
}

TEST_F(RecordsTest, TheLatestRunsOfACommandComeFirstAndOthersAreNotRead) {
  RecordWriter earlier = start("fuzz");
  finish_long_ago(earlier);
  RecordWriter later = start("fuzz");
  later.finish(false, FindingLog());
  write_file_atomically(fs::path(out) / kRunRecords / (fresh_run_id("check") + ".json"), "damaged");
  std::vector<std::string> damaged;
  std::vector<std::string> visited;
  visit_latest_runs(out, "fuzz", damaged, [&](const RunRecord& run) {
    visited.push_back(run.origin.run);
    return false;
  });
  EXPECT_THAT(visited, ElementsAre(later.run_id()));
  EXPECT_THAT(damaged, IsEmpty());
}

TEST_F(RecordsTest, AGpuConfirmsABugAndDoesNotAddAnother) {
  const ReportedFinding emulated = finding_with("n = 1");
  start("check").add_finding(emulated);
  Retrial pass = pass_of(emulated);
  pass.gpu = "a card";
  start("replay").add_retrial(pass);
  EXPECT_EQ(read().bugs.at(0).reported.on_gpu, "not reproduced on a card");
  ReportedFinding real = finding_with("n = 1", FindingKind::IllegalAddress);
  real.gpu = pass.gpu;
  Retrial failure = pass;
  failure.findings = {real.finding};
  RecordWriter run = start("replay");
  run.add_retrial(failure);
  run.add_finding(real);
  run.add_retrial(pass);
  ASSERT_THAT(read().bugs, SizeIs(1));
  EXPECT_EQ(read().bugs[0].reported.on_gpu, "confirmed on a card, as illegal-address");
  EXPECT_TRUE(is_fixed_after(pass_of(emulated)));
  start("replay").add_finding(real);
  EXPECT_THAT(read().bugs, SizeIs(2));
}

TEST_F(RecordsTest, AFlakyBugNeedsManyPasses) {
  ReportedFinding reported = finding_with("n = 1");
  reported.flaky = {3, 10};
  start("check").add_finding(reported);
  Retrial retrial = pass_of(reported);
  EXPECT_FALSE(is_fixed_after(retrial));
  retrial.runs = 10;
  EXPECT_TRUE(is_fixed_after(retrial));
}

TEST_F(RecordsTest, ARunThatAlsoSawTheBugLeavesItOpen) {
  const ReportedFinding reported = finding_with("n = 1");
  RecordWriter run = start("replay");
  run.add_finding(reported);
  run.add_retrial(pass_of(reported));
  EXPECT_FALSE(read().bugs.at(0).fixed);
}

TEST_F(RecordsTest, ARunIsReadableWhileItGoesAndKeepsItsFields) {
  RecordWriter writer = start("fuzz");
  const auto step = [&](uint64_t cases, uint64_t edges) {
    writer.update("demo.sum", [&](TargetRecord& target) {
      target.counts = {{"cases", cases}, {"edges", edges}};
      target.lines.add(source, 3, true);
      target.lines.add(source, 4, false);
      target.draws.add("n", "9..16");
      target.extra = {{"yield", 0.5}};
    });
  };
  step(1, 1);
  EXPECT_FALSE(read().runs.at(0).finished);
  for (uint64_t cases = 2; cases <= 5000; ++cases) step(cases, std::min<uint64_t>(cases, 1000));
  writer.finish(true, FindingLog());
  const RunRecord run = read().runs.at(0);
  EXPECT_TRUE(run.finished && run.interrupted);
  const TargetRecord& target = run.targets.at(0);
  EXPECT_EQ(target.lines.files().at("kernels/sum.cu"), (LineCoverage::Lines{{3, true}, {4, false}}));
  EXPECT_EQ(target.draws.labels().at("n").at("9..16"), 5000U);
  EXPECT_EQ(std::get<double>(target.extra.at(0).second), 0.5);
  EXPECT_LE(target.timeline.size(), 200U);
  EXPECT_EQ(target.timeline.front().edges, 1U);
  EXPECT_EQ(target.timeline.back().cases, 5000U);
}

TEST_F(RecordsTest, WritersAndAReaderShareTheFolder) {
  const ReportedFinding reported = finding_with("n = 1");
  {
    std::vector<std::jthread> writers;
    writers.reserve(4);
    for (int i = 0; i < 4; ++i) {
      writers.emplace_back([&] {
        for (int run = 0; run < 10; ++run) {
          RecordWriter writer = start("fuzz");
          writer.add_finding(reported);
          writer.finish(false, FindingLog());
        }
      });
    }
    for (int i = 0; i < 10; ++i) EXPECT_THAT(read().damaged, IsEmpty());
  }
  const Records records = read();
  EXPECT_THAT(records.runs, SizeIs(40));
  EXPECT_EQ(records.bugs.at(0).reported.occurrences, 40U);
}

TEST_F(RecordsTest, TheFolderCanLeaveItsProject) {
  ReportedFinding reported = finding_with("n = 1");
  fs::rename(reported.case_path, project / "corpus.case");
  reported.case_path = project / "corpus.case";
  start("check", {"--timeout", "5"}).add_finding(reported);
  EXPECT_EQ(read().bugs.at(0).reported.case_path, reported.case_path);

  const ScratchFolder elsewhere;
  fs::rename(out, elsewhere / "moved");
  fs::remove_all(project.path());
  out = elsewhere / "moved";
  const Bug bug = read().bugs.at(0);
  EXPECT_THAT(read_file(bug.reported.case_path), HasSubstr("n = 1"));
  EXPECT_EQ(bug.reported.replay_command,
            "warpfuzz replay " + shell_quote(bug.reported.case_path) + " --timeout 5");
  EXPECT_EQ(blamed_frame(bug.reported.finding)->file, "kernels/sum.cu");
  EXPECT_THAT(read_source_copy(out, bug.record.sources.at("kernels/sum.cu")), HasSubstr("out[i] = 1;"));
}

TEST_F(RecordsTest, ADamagedRecordIsNamedAndSkipped) {
  start("check").add_finding(finding_with("n = 1"));
  const std::string whole = read_file(only_file_in(kFindingRecords));
  std::string negative = whole;
  negative.replace(negative.find("\"size\":"), 7, "\"size\":-");
  const std::string path = fs::path(out) / kFindingRecords / "bad.json";
  for (const std::string& text :
       {std::string(), whole.substr(0, whole.size() / 2), negative, std::string("[1]"),
        std::string(100000, '['), std::string(R"({"format":"other","version":9})")}) {
    write_file_atomically(path, text);
    const Records records = read();
    EXPECT_THAT(records.bugs, SizeIs(1));
    EXPECT_THAT(records.damaged, ElementsAre(HasSubstr("bad.json: ")));
  }
}

TEST_F(RecordsTest, ANewerRecordIsRefusedAndLeftAlone) {
  const std::string path = fs::path(out) / kFindingRecords / "new.json";
  const std::string text = R"({"format": "warpfuzz-finding", "version": 2})";
  write_file_atomically(path, text);
  EXPECT_THAT([&] { read(); },
              ThrowsMessage<Refusal>(HasSubstr("new.json: the record has format version 2")));
  start("replay").add_retrial(pass_of(finding_with("n = 1")));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("version 2")));
  EXPECT_EQ(read_file(path), text);
}

TEST_F(RecordsTest, WhatCouldNotBeWrittenIsTriedAgain) {
  write_file_atomically(out + "/records", "a file in the folder's place");
  RecordWriter writer = start("check");
  writer.add_finding(finding_with("n = 1"));
  writer.add_finding(finding_with("n = 1", FindingKind::Hang));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("/records")));
  fs::remove(out + "/records");
  writer.finish(false, FindingLog());
  EXPECT_THAT(read().bugs, SizeIs(2));
}

TEST(ProjectPaths, ARootIsARepositoryOrElseTheOutermostBuild) {
  const ScratchFolder folder;
  write_file_atomically(folder / "a/CMakeLists.txt", "");
  write_file_atomically(folder / "a/b/CMakeLists.txt", "");
  write_file_atomically(folder / "a/b/.git", "gitdir: ../../.git/modules/b");
  EXPECT_EQ(locate_source(folder / "a/build/../b/k.cu").path, "b/k.cu");
  EXPECT_EQ(locate_source(folder / "k.cu").path, folder / "k.cu");
  make_folder(folder / ".git");
  EXPECT_EQ(locate_source(folder / "a/b/k.cu").path, "a/b/k.cu");
}

TEST(DrawCounts, ClassesAndLimits) {
  EXPECT_EQ(whole_class(-8), "-8");
  EXPECT_EQ(whole_class(16), "9..16");
  EXPECT_EQ(whole_class(-17), "-32..-17");
  EXPECT_EQ(whole_class(UINT64_MAX), "9223372036854775809..18446744073709551615");
  EXPECT_EQ(real_class(-0.0), "-0");
  EXPECT_EQ(real_class(-2.5), "-1e3..-1");
  DrawCounts counts;
  for (size_t i = 0; i < 1000; ++i) counts.add("name", std::to_string(i));
  for (size_t i = 0; i < 1000; ++i) counts.add(std::to_string(i), "x");
  DrawCounts copy;
  copy.merge_encoded(counts.encode());
  EXPECT_THAT(copy.labels(), SizeIs(DrawCounts::kMaxLabels));
  uint64_t total = 0;
  for (const auto& [name, times] : copy.labels().at("name")) total += times;
  EXPECT_EQ(total, 1000U);
  EXPECT_LE(copy.labels().at("name").size(), DrawCounts::kMaxClasses + 1);
}

}  // namespace
}  // namespace warpfuzz
