#include <filesystem>

#include "cli/program.hpp"
#include "reports/records/reader.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

using testing::AllOf;
using testing::ElementsAre;
using testing::Gt;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Lt;
using testing::Not;
using testing::Pair;
using testing::SizeIs;
using testing::StartsWith;

constexpr const char* kMended = "SAMPLE_MENDED=1";

class ReportCommand : public Program {
 protected:
  /// What `report` prints. It must succeed.
  Result report(const std::string& arguments = "") {
    Result result = run("report " + arguments);
    EXPECT_EQ(result.status, 0) << result.err;
    return result;
  }

  std::string refusal(const std::string& arguments) {
    const Result result = run("report " + arguments);
    EXPECT_EQ(result.status, 2);
    EXPECT_EQ(result.out, "");
    return result.err;
  }

  TargetRecord last_target() const {
    return read_records(folder / "warpfuzz-out", "").runs.back().targets.at(0);
  }
};

TEST_F(ReportCommand, HasTheShapeOfTheRunsOwnJson) {
  const Result checked = run("check vector.twice+overrun --seed 1");
  const Result reported = report("--format json");
  EXPECT_EQ(reported.out, read_file(folder / "result.json"));
  for (const auto& [name, value] : checked.summary) EXPECT_TRUE(reported.summary.contains(name)) << name;
  for (const char* name : {"cases", "launches", "lines", "lines_reached"})
    EXPECT_EQ(reported.count(name), checked.count(name)) << name;
  ASSERT_THAT(reported.findings, SizeIs(1));
  EXPECT_THAT(reported.findings[0].at("file"),
              AllOf(Not(StartsWith("/")), testing::EndsWith("tests/cli/kernels.cu")));
  for (const auto& [name, value] : checked.only_finding()) {
    if (name == "file" || name == "sites") continue;
    EXPECT_EQ(reported.findings[0].at(name), value) << name;
  }
}

TEST_F(ReportCommand, CommandsThatShareAFolderReportABugOnce) {
  const std::string program = shell_quote(SAMPLE_PROPERTIES);
  run_shell("sh -c " +
            shell_quote(program + " check vector.twice+short --seed 1 --shrink-time 0 & " + program +
                        " fuzz vector.twice+short --seed 2 --jobs 1 --stop-at-first; wait"));
  const Result reported = report();
  EXPECT_EQ(reported.count("runs"), 2U);
  ASSERT_THAT(reported.findings, SizeIs(1));
  EXPECT_THAT(reported.findings[0].at("input"), StartsWith("n = 5\n"));
  EXPECT_THAT(reported.out, HasSubstr("<<<1, 4>>>"));
}

TEST_F(ReportCommand, TheReplayCommandWorksAfterTheFolderHasMoved) {
  const Fields found = run("check vector.twice+overrun --seed 1").only_finding();
  fs::rename(folder / "warpfuzz-out", folder / "it's $here");
  const Result reported = report(shell_quote("it's $here"));
  EXPECT_THAT(reported.out,
              AllOf(HasSubstr("## out-of-bounds in `vector.twice+overrun`"), HasSubstr("```cuda")));
  EXPECT_EQ(run_shell(reported.findings.at(0).at("replay")).only_finding().at("signature"),
            found.at("signature"));
}

TEST_F(ReportCommand, WhatReplayOrMinimizeSawFixedIsNotOpen) {
  for (const std::string command : {"replay", "minimize"}) {
    run("check host.grid+last-column --seed 1");
    EXPECT_EQ(run("replay warpfuzz-out/findings --disable wrong-result").status, 0);
    EXPECT_THAT(report().findings, SizeIs(1)) << command;
    EXPECT_EQ(run(command + " warpfuzz-out/findings", kMended).status, 0);
    const Result reported = report("--format junit");
    EXPECT_THAT(reported.findings, IsEmpty()) << command;
    EXPECT_EQ(reported.summary.at("fixed_signatures"), "wrong-result|grid");
    EXPECT_THAT(reported.out, HasSubstr(R"(tests="1" failures="0")"));
  }
}

TEST_F(ReportCommand, AComparisonKeepsItsWrongCells) {
  run("check host.grid+last-column --seed 1");
  EXPECT_EQ(report("-o page.html").findings.at(0).at("wrong_cells"),
            R"({"cols":3,"count":2,"rows":2,"runs":[[2,1],[5,1]]})");
  EXPECT_THAT(read_file(folder / "page.html"),
              AllOf(StartsWith("<!DOCTYPE html>"), HasSubstr("2 of 2 x 3 cells")));
  EXPECT_EQ(run("check host.grid+own-comparison").only_finding().at("wrong_cells"),
            R"({"cols":3,"count":2,"rows":2,"runs":[[2,2]]})");
}

TEST_F(ReportCommand, CheckCountsWhatTheGeneratorsMade) {
  run("check host.grid+last-column --seed 1 --cases 400", kMended);
  const DrawCounts draws = last_target().draws;
  EXPECT_EQ(draws.cases(), 400U);
  const DrawCounts::Labels& labels = draws.labels();
  EXPECT_THAT(labels, ElementsAre(Key("block"), Key("part (count)"), Key("part / scaled"), Key("rows"),
                                  Key("threads")));
  EXPECT_THAT(labels.at("block"), ElementsAre(Key("256"), Key("64")));
  EXPECT_THAT(labels.at("part (count)"), ElementsAre(Pair("1", 400)));
  EXPECT_THAT(labels.at("part / scaled").at("true"), AllOf(Gt(60U), Lt(140U)));
  EXPECT_THAT(labels.at("threads"), testing::Contains(Key("65..128")));
}

TEST_F(ReportCommand, FuzzingLeavesCoverageOverTimeAndASampleOfItsDraws) {
  run("fuzz device.lock+magic --seed 1 --jobs 1 --stop-at-first");
  const TargetRecord target = last_target();
  EXPECT_THAT(target.draws.cases(), AllOf(Gt(0U), Lt(count_named(target.counts, "cases"))));
  EXPECT_LT(target.timeline.front().edges, target.timeline.back().edges);
  EXPECT_THAT(report("--format lcov").out,
              AllOf(HasSubstr("tests/cli/kernels.cu\n"), HasSubstr("\nDA:14,1\n"), Not(HasSubstr("SF:/"))));
}

TEST_F(ReportCommand, NamesWhatIsWrongWithItsInput) {
  EXPECT_THAT(refusal(""), HasSubstr("there is no folder warpfuzz-out"));
  EXPECT_THAT(refusal("."), HasSubstr("holds no record"));
  run("check vector.twice --cases 1");
  EXPECT_THAT(refusal("--format pdf"), HasSubstr("expected markdown|html"));
  EXPECT_THAT(refusal("-o warpfuzz-out"), HasSubstr("it is a folder"));
  EXPECT_THAT(refusal("a b"), HasSubstr("one folder"));
  write_file_atomically(folder / "warpfuzz-out/records/runs/x.json", "{");
  const Result damaged = run("report --out warpfuzz-out");
  EXPECT_EQ(damaged.status, 2);
  EXPECT_THAT(damaged.err, HasSubstr("skipping warpfuzz-out/records/runs/x.json"));
  EXPECT_THAT(damaged.out, HasSubstr("1 case and 1 launch in 1 run"));
  write_file_atomically(folder / "warpfuzz-out/records/runs/x.json",
                        R"({"format": "warpfuzz-run", "version": 2})");
  EXPECT_THAT(refusal(""), HasSubstr("x.json: the record has format version 2"));
}

}  // namespace
}  // namespace warpfuzz
