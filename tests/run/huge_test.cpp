#include "run/run_command.hpp"

namespace warpfuzz {
namespace {

using testing::HasSubstr;

class Huge : public RunCommand {
 protected:
  Result check_target(const std::string& arguments) {
    return run_shell(shell_quote(HUGE_PROPERTIES) + " check --seed 1 --device h100 --json result.json " +
                     arguments);
  }
};

TEST_F(Huge, AFewCasesOfACorrectKernelAreHugeAndPass) {
  for (const std::string target : {"huge.add", "huge.add_in_strides"}) {
    const Result result = check_target(target + " --cases 400");
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_EQ(result.count("skipped"), 0U);
    EXPECT_THAT(result.count("sampled_launches"), testing::AllOf(testing::Gt(1U), testing::Lt(20U)));
    EXPECT_THAT(result.out + result.err, HasSubstr(" sampled: "));
  }
}

TEST_F(Huge, AFaultAtTheFarEndIsFoundAndShrinksToWhereItStarts) {
  const Result wrapped = check_target("huge.add+index32 --cases 1000");
  EXPECT_EQ(wrapped.status, 1);
  EXPECT_THAT(wrapped.out, HasSubstr("index-overflow"));
  const Result wrong = check_target("huge.add+far --cases 1000");
  EXPECT_THAT(wrong.only_finding().at("message"), HasSubstr("at element 1073741824 of 1073741825"));
}

TEST_F(Huge, ComparisonsLeaveOutWhatDidNotRunButOtherReadsSkipTheCase) {
  const Result compared = check_target("huge.add --cases 50 --sample-blocks 2");
  EXPECT_EQ(compared.status, 0) << compared.out;
  EXPECT_GT(compared.count("left_out_blocks"), 0U);
  const Result read = check_target("huge.reads_every_element --cases 20 --sample-blocks 2");
  EXPECT_EQ(read.status, 2);
  EXPECT_EQ(read.count("skipped"), read.count("cases"));
}

TEST_F(Huge, RunSaysHowMuchRan) {
  const Result result = check_mode("long", "--sample-blocks 3");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("1 launch (1 sampled: 3 of "));
  EXPECT_EQ(result.count("sampled_blocks"), 3U);
}

TEST_F(Huge, AProgramThatFailsOnWhatDidNotRunHasNoVerdict) {
  EXPECT_EQ(check_mode("verify").status, 0);
  EXPECT_THAT(refusal(check_mode("verify", "--sample-blocks 3")),
              HasSubstr("results of blocks that --sample-blocks left out"));
}

TEST_F(Huge, RunCountsTheLaunchesOfATimingLoop) {
  EXPECT_THAT(check_mode("countdown").err, HasSubstr("exact repeats)"));
}

}  // namespace
}  // namespace warpfuzz
