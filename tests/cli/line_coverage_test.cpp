#include "model/line_coverage.hpp"

#include "cli/program.hpp"
#include "reports/output/coverage_text.hpp"

namespace warpfuzz {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

LineCoverage sample_coverage() {
  LineCoverage coverage;
  for (const uint32_t line : {3, 5, 9, 12, 20}) coverage.add("a\nb.cu", line, line == 12);
  coverage.add("c.cu", 1, true);
  return coverage;
}

TEST(LineCoverage, AReachedLineStaysReached) {
  LineCoverage coverage;
  EXPECT_TRUE(coverage.add("a.cu", 1, false));
  EXPECT_FALSE(coverage.add("a.cu", 1, false));
  EXPECT_TRUE(coverage.add("a.cu", 1, true));
  EXPECT_FALSE(coverage.add("a.cu", 1, true));
  EXPECT_FALSE(coverage.add("a.cu", 1, false));
  EXPECT_EQ(coverage.reached(), 1);
}

TEST(LineCoverage, SurvivesEncodingAndTruncation) {
  const std::string bytes = sample_coverage().encode();
  EXPECT_EQ(LineCoverage::decode(bytes).files(), sample_coverage().files());
  for (size_t size = 0; size + 1 < bytes.size(); ++size)
    EXPECT_LT(LineCoverage::decode(bytes.substr(0, size)).total(), 6) << size;
}

TEST(LineCoverage, RangesSkipLinesWithoutCode) {
  EXPECT_THAT(unreached_lines(sample_coverage()), ElementsAre("a\nb.cu:3-9,20"));
  EXPECT_EQ(lines_tally(sample_coverage()), "2 of 6 kernel lines (33.3%)");
}

TEST_F(Program, APassNamesTheLinesThatItNeverReached) {
  const Result result = run("check device.halve --seed 1 --cases 50");
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_EQ(result.count("lines_reached"), 3);
  // Lines 5 to 21 are those of the file's other kernels.
  EXPECT_THAT(result.summary.at("unreached_lines"), testing::EndsWith("kernels.cu:5-21,26"));
  EXPECT_THAT(result.out, HasSubstr("kernels.cu:5-21,26\n"));
}

TEST_F(Program, FuzzingCountsTheLinesOfQuietCases) {
  const Result result = run("fuzz vector.twice --seed 1 --time 1s --jobs 1");
  EXPECT_EQ(result.count("lines_reached"), 1);
  EXPECT_THAT(result.summary.at("unreached_lines"), HasSubstr("kernels.cu:8-"));
}

}  // namespace
}  // namespace warpfuzz
