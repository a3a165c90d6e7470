#include "cli/program.hpp"

namespace warpfuzz {
namespace {

class Threshold : public Program, public testing::WithParamInterface<std::string> {};

TEST_P(Threshold, FuzzingClimbsPastIt) {
  const Result result =
      run("fuzz threshold." + GetParam() + " --seed 1 --jobs 1 --time 300s --stop-at-first --shrink-time 0");
  EXPECT_EQ(result.only_finding().at("kind"), "wrong-result");
}

INSTANTIATE_TEST_SUITE_P(Search, Threshold,
                         testing::Values("long_list", "full_table", "just_past", "large_volume"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace warpfuzz
