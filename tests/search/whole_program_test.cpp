#include <filesystem>

#include "cli/program.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

using testing::HasSubstr;
using testing::Not;

class WholeProgram : public Program {
 protected:
  WholeProgram() { write_file_atomically(folder / "in/a.pgm", "P5\n8 4\n255\n" + std::string(32, 'x')); }

  Result warpfuzz(const std::string& options, const std::string& arguments) {
    return finish(start_shell(shell_quote(WARPFUZZ_BINARY) + " " + options + " --json result.json -- " +
                              shell_quote(BLUR) + " " + arguments));
  }
  Result find(const std::string& mistake, const std::string& options = "") {
    return warpfuzz("fuzz --inputs in --seed 1 --jobs 1 --time 300s --stop-at-first " + options,
                    "@@ @int:1:64 " + mistake);
  }
  std::string report() {
    finish(start_shell(shell_quote(WARPFUZZ_BINARY) + " report -o report.md"));
    return read_file(folder / "report.md");
  }
};

TEST_F(WholeProgram, ARejectedInputIsNoFinding) {
  write_file_atomically(folder / "in/b.pgm", "P6");
  const Result result = warpfuzz("check --inputs in --seed 1 --cases 50", "@@ @int:1:64");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_GT(result.count("rejected"), 0);
  EXPECT_GT(result.count("launches"), 0);
  EXPECT_EQ(result.count("lines_reached"), result.count("lines"));
}

TEST_F(WholeProgram, AKernelsComparisonGuidesTheFileAndTheFindingShrinksAndReplays) {
  const Fields finding = find("overrun").only_finding();
  EXPECT_EQ(finding.at("kind"), "out-of-bounds");
  EXPECT_THAT(finding.at("input"), HasSubstr("FILE 6 overrun"));
  const std::string file =
      read_file(std::filesystem::path(folder / finding.at("case")).replace_extension(".input.pgm"));
  EXPECT_THAT(file, HasSubstr("31337"));
  EXPECT_LT(file.size(), 20);
  EXPECT_EQ(
      warpfuzz("replay " + finding.at("case"), "@@.pgm @int:1:64 overrun").only_finding().at("signature"),
      finding.at("signature"));
  EXPECT_THAT(report(), HasSubstr("@@.pgm @int:1:64 overrun"));
}

TEST_F(WholeProgram, OtherArgumentsDoNotShowAFindingAsFixed) {
  const Fields finding = find("overrun").only_finding();
  EXPECT_EQ(warpfuzz("replay " + finding.at("case"), "@@.pgm @int:1:64").status, 0);
  EXPECT_THAT(report(), HasSubstr("# warpfuzz: 1 open finding\n"));
}

TEST_F(WholeProgram, HostCrashesAreFindingsWithTheirLines) {
  const Fields division = find("division").only_finding();
  // A sanitizer comes before the signal.
  EXPECT_THAT(division.at("message"),
              testing::AnyOf("the host died of SIGFPE", HasSubstr("division by zero")));
  EXPECT_THAT(division.at("signature"), HasSubstr("per_row"));
  const Fields thrown = find("throw", "--out other").only_finding();
  EXPECT_THAT(thrown.at("message"), HasSubstr("the radius is too large"));
  EXPECT_THAT(thrown.at("input"), HasSubstr("FILE 10 throw"));
}

TEST_F(WholeProgram, DestructorsRunAndSignalsArrive) {
  EXPECT_EQ(find("destructor", "--shrink-time 0").only_finding().at("kind"), "out-of-bounds");
  EXPECT_THAT(find("signal", "--shrink-time 0 --out other").only_finding().at("message"),
              HasSubstr("SIGTERM"));
}

TEST_F(WholeProgram, WhatACaseStartsEndsWithIt) {
  ASSERT_EQ(warpfuzz("check --inputs in --seed 1 --cases 20", "@@ @int:1:64 orphan").status, 0);
  EXPECT_EQ(finish(start_shell("flock --wait 30 lock true")).status, 0);
}

TEST_F(WholeProgram, CheckRunsEveryExampleAndAProgramNeedsNoPlaceholder) {
  write_file_atomically(folder / "in/z.pgm", "P5 1 1 31337 x");
  EXPECT_EQ(warpfuzz("check --inputs in --cases 0", "@@ 6 overrun").only_finding().at("kind"),
            "out-of-bounds");
  EXPECT_EQ(warpfuzz("check --cases 1", "in/z.pgm 6 overrun").only_finding().at("kind"), "out-of-bounds");
}

TEST_F(WholeProgram, AHostLoopIsAHang) {
  EXPECT_EQ(find("loop", "--timeout 200ms --shrink-time 0").only_finding().at("kind"), "hang");
}

TEST_F(WholeProgram, TheFileMayBeTheStandardInput) {
  const Fields finding =
      warpfuzz("fuzz --inputs in --seed 1 --jobs 1 --time 300s --stop-at-first", "- @int:1:64 overrun")
          .only_finding();
  EXPECT_THAT(finding.at("input"), HasSubstr("< FILE"));
  EXPECT_EQ(warpfuzz("replay --stdin " + finding.at("case"), "- @int:1:64 overrun").status, 1);
}

TEST_F(WholeProgram, ASecondCampaignStartsFromTheFirstOnesCorpus) {
  ASSERT_EQ(warpfuzz("fuzz --inputs in --seed 1 --jobs 1 --time 4s", "@@ @int:1:64").status, 0);
  const Result resumed = warpfuzz("fuzz --seed 2 --jobs 1 --time 4s", "@@.pgm @int:1:64");
  EXPECT_EQ(resumed.status, 0) << resumed.out << resumed.err;
  EXPECT_GT(resumed.count("launches"), 0);
}

TEST_F(WholeProgram, WhatCannotBeCheckedIsNoPass) {
  const auto refusal = [&](const std::string& options, const std::string& arguments) {
    const Result result = warpfuzz("fuzz --seed 1 --jobs 1 --time 2s " + options, arguments);
    EXPECT_EQ(result.status, 2) << result.out;
    return result.err;
  };
  EXPECT_THAT(refusal("--inputs in", "@@ @int:1:64 exec"), HasSubstr("starts another that uses CUDA"));
  EXPECT_THAT(refusal("--inputs in", "@@ @int:1:64 close"), HasSubstr("closes descriptor 3"));
  EXPECT_THAT(refusal("--inputs in", "@@ @float:1:64"), HasSubstr("no placeholder @float:"));
  EXPECT_THAT(refusal("--inputs in", "@@.txt @int:1:64"), HasSubstr("no case ran to its end"));
  EXPECT_THAT(refusal("--inputs in", "@@ @int:9:1"), HasSubstr("should be like @int:1:64"));
  EXPECT_THAT(refusal("--inputs missing", "@@ 1"), HasSubstr("there is no file or folder missing"));
}

TEST_F(WholeProgram, KernelsThatNoCaseLaunchesAreNamed) {
  const Result result = warpfuzz("mutate --cases 3", "missing.txt @int:1:64");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.summary.at("unlaunched_kernels"), HasSubstr("blur"));
}

TEST_F(WholeProgram, AMissingProgramIsNamed) {
  const Result result =
      finish(start_shell(shell_quote(WARPFUZZ_BINARY) + " fuzz --inputs in --time 2s -- ./absent @@"));
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("absent"));
  EXPECT_THAT(result.out, Not(HasSubstr("ok ")));
}

}  // namespace
}  // namespace warpfuzz
