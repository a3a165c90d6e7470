// Version 0.1 gave twin bugs one signature. It wrote samples/twins when only the first of each pair was
// there.
#include <gmock/gmock.h>

#include <filesystem>

#include "cli/program.hpp"

namespace warpfuzz {
namespace {

class StoredTwins : public Program {
 protected:
  StoredTwins() {
    std::filesystem::copy(SAMPLES "/twins", folder.path(), std::filesystem::copy_options::recursive);
  }

  Result twins(const std::string& bugs, const std::string& arguments, const char* binary = TWINS) {
    return run_shell("BUGS=" + bugs + " " + shell_quote(binary) + " " + arguments);
  }

  static std::vector<std::string> inputs_of(const Result& result) {
    std::vector<std::string> inputs;
    inputs.reserve(result.findings.size());
    for (const Fields& finding : result.findings) inputs.push_back(finding.at("input"));
    return inputs;
  }
};

TEST_F(StoredTwins, TheBaselineHidesOnlyTheBugsThatItWasMadeOf) {
  const std::string check = "check --seed 1 --cases 100 --baseline baseline.json";
  for (const char* binary : {TWINS, MOVED_TWINS}) {
    const Result known = twins("first", check, binary);
    EXPECT_EQ(known.status, 0) << known.out;
    EXPECT_EQ(twins("first,second", check, binary).findings.size(), 5) << binary;
  }
  // It stored no place for a throw or a failed call, so only a kernel's new bug is known from its old twin.
  EXPECT_THAT(inputs_of(twins("second", check + " twins.races twins.overruns")),
              testing::ElementsAre("n = 6", "n = 6"));
}

TEST_F(StoredTwins, TheRecordsOpenWholeAndTheirCasesReplay) {
  const Result report = run("report out");
  EXPECT_EQ(report.status, 0) << report.err;
  EXPECT_EQ(inputs_of(report), std::vector<std::string>(5, "n = 3"));
  EXPECT_THAT(report.out, testing::HasSubstr("x[index] = 1;"));
  EXPECT_EQ(inputs_of(twins("first", "replay out/findings --out out")), std::vector<std::string>(5, "n = 3"));
  EXPECT_EQ(run("report out").findings.size(), 5);
}

TEST_F(StoredTwins, TheRecordsDoNotSwallowANewBug) {
  twins("second", "check --seed 1 --cases 100 --out out");
  const std::vector<std::string> inputs = inputs_of(run("report out"));
  EXPECT_EQ(std::ranges::count(inputs, "n = 6"), 5);
  // The race and the inlined overrun were stored with their callers, and so stay open beside their twins.
  EXPECT_GE(std::ranges::count(inputs, "n = 3"), 2);
}

}  // namespace
}  // namespace warpfuzz
