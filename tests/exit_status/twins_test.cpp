// Two bugs that are blamed on one line must stay two.
#include "exit_status/fixture.hpp"

namespace warpfuzz {
namespace {

class Twins : public ExitStatus, public testing::WithParamInterface<const char*> {
 protected:
  Result twins(const std::string& bugs, const std::string& arguments, const std::string& binary = "twins") {
    return run_shell("BUGS=" + bugs + " " + program(binary) + " " + arguments);
  }

  Result check(const std::string& bugs, const std::string& options = "",
               const std::string& binary = "twins") {
    return twins(bugs, std::string("check --seed 1 --cases 100 twins.") + GetParam() + " " + options, binary);
  }
};

INSTANTIATE_TEST_SUITE_P(OnOneLine, Twins,
                         testing::Values("races", "overruns", "calls", "throws", "failures"),
                         [](const auto& twin) { return std::string(twin.param); });

TEST_P(Twins, HaveTwoSignaturesThatSurviveMovedLines) {
  const Fields first = check("first").only_finding();
  const Fields second = check("second").only_finding();
  EXPECT_EQ(first.at("line"), second.at("line"));
  EXPECT_NE(first.at("signature"), second.at("signature"));
  const Fields moved = check("first", "", "moved_twins").only_finding();
  EXPECT_NE(moved.at("line"), first.at("line"));
  EXPECT_EQ(moved.at("signature"), first.at("signature"));
  EXPECT_EQ(check("second", "", "moved_twins").only_finding().at("signature"), second.at("signature"));
}

TEST_P(Twins, ABaselineOfOneDoesNotHideTheOther) {
  check("first");
  std::filesystem::copy_file(folder / "result.json", folder / "known.json");
  EXPECT_EQ(check("first", "--baseline known.json", "moved_twins").status, 0);
  EXPECT_EQ(check("first,second", "--baseline known.json", "moved_twins").only_finding().at("input"),
            "n = 6");
}

TEST_P(Twins, FixingOneIsReportedAsFixed) {
  const Fields first = check("first").only_finding();
  const Fields second = check("second").only_finding();
  EXPECT_EQ(twins("second", "replay warpfuzz-out/findings").status, 1);
  const Result report = run("report");
  EXPECT_EQ(report.summary.at("fixed_signatures"), first.at("signature"));
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_EQ(report.findings[0].at("signature"), second.at("signature"));
}

}  // namespace
}  // namespace warpfuzz
