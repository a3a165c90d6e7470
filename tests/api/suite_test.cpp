#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <sstream>
#include <stdexcept>

#include "api/scenarios.hpp"
#include "warpfuzz/gtest.hpp"
#include "warpfuzz/rapidcheck.hpp"
#include "warpfuzz/warpfuzz.hpp"

/// From docs/test-suites.md.
void launch_scale(float* x, int n, float factor);

namespace {

using namespace warpfuzz;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// Overruns its buffer from 70 elements up.
void scale_in_small_buffer(Case& c, int n) {
  const DeviceBuffer<float> x(c, "x", std::vector<float>(std::min(n, 69)));
  launch_scale(x.data(), n, 2);
}

int draw_size(Case& c) { return draw_dimension(c, "n", 0, 5000); }

void overrun_null() { launch_scale(nullptr, 1, 2); }

TEST(Faulty, DISABLED_KnowsNothingOfWarpfuzz) { overrun_null(); }

TEST(CheckLaunches, GivesTheKernelsLineAndLeavesTheDeviceUsable) {
  const CheckResult checked = check_launches([](Case& c) { scale_in_small_buffer(c, 70); });
  ASSERT_THAT(checked.failures, ElementsAre(Field(&Failure::kind, "out-of-bounds")));
  EXPECT_THAT(checked.failures[0].file, EndsWith("suite_kernel.cu"));
  EXPECT_EQ(checked.failures[0].line, 3);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(check_launches([](Case& c) { scale_in_small_buffer(c, 69); }).launches, 1U);
}

TEST(CheckLaunches, PassesOnAnExceptionThatNoFindingExplains) {
  EXPECT_THROW((void)check_launches([] { throw std::runtime_error("mine"); }), std::runtime_error);
  EXPECT_FALSE(runs_clean([] {
    overrun_null();
    throw std::runtime_error("the launch failed");
  }));
}

TEST(CheckLaunches, AnUnsupportedCallIsNoPass) {
  const CheckResult checked = check_launches([] { cudaFreeMipmappedArray(nullptr); });
  EXPECT_THAT(checked.error, HasSubstr("cudaFreeMipmappedArray"));
  EXPECT_FALSE(checked.passed());
}

TEST(CheckLaunches, TheInnermostScopeGetsTheFinding) {
  LaunchScope outer;
  EXPECT_FALSE(runs_clean([] { cudaMemset(nullptr, 0, 4); }));
  overrun_null();
  EXPECT_TRUE(runs_clean([] {}));
  EXPECT_THAT(outer.finish().failures, ElementsAre(Field(&Failure::text, HasSubstr("scale"))));
}

TEST(CheckLaunches, UsesTheChosenDevice) {
  use_device("v100");
  int major = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  EXPECT_EQ(major, 7);
  EXPECT_TRUE(runs_clean([](Case& c) { EXPECT_EQ(c.device(), "v100"); }));
  EXPECT_ANY_THROW(use_device("abacus"));
  use_device("h100");
}

TEST(ExpectNoFindings, FailsTheTestWithTheSourceLine) {
  const auto faulty = [] {
    const ExpectNoFindings scope;
    overrun_null();
  };
  EXPECT_NONFATAL_FAILURE(faulty(), "x[i] *= factor");
}

TEST(Holds, ShrinksAFailure) {
  const ::testing::AssertionResult result = holds([](Case& c) { scale_in_small_buffer(c, draw_size(c)); });
  EXPECT_FALSE(result);
  EXPECT_THAT(result.message(), AllOf(HasSubstr("suite_kernel.cu:3"), HasSubstr("n = 70\n")));
}

TEST(Holds, FollowsItsOptions) {
  const auto sizes_with = [](const CheckOptions& options) {
    std::vector<int> sizes;
    const auto property = [&](Case& c) { scale_in_small_buffer(c, sizes.emplace_back(draw_size(c) % 70)); };
    EXPECT_EQ(check_property(property, options).cases, options.cases);
    return sizes;
  };
  EXPECT_EQ(sizes_with({.cases = 9, .seed = 5}), sizes_with({.cases = 9, .seed = 5}));
  EXPECT_NE(sizes_with({.cases = 9, .seed = 5}), sizes_with({.cases = 9, .seed = 6}));
  const CheckResult checked = check_property([](Case& c) { scale_in_small_buffer(c, 69); },
                                             {.shrink_seconds = 0, .instruction_budget = 5});
  EXPECT_THAT(checked.failures, ElementsAre(Field(&Failure::kind, "hang")));
}

TEST(Holds, KeepsToTheFirstBug) {
  const CheckResult checked = check_property([](Case& c) {
    const auto n = static_cast<int>(c.integer("n", 0, 1000, [](Rng&) { return 1000; }));
    expect_true(c, "small", n < 500);
    expect_true(c, "tiny", n == 0);
  });
  EXPECT_THAT(checked.text(), HasSubstr("n = 500\n"));
}

TEST(Holds, AWrongResultNamesTheThreadThatStoredIt) {
  const CheckResult checked = check_property([](Case& c) {
    std::vector<float> values(40);
    values[37] = 1;
    const DeviceBuffer<float> x(c, "x", values);
    launch_scale(x.data(), 40, 2);
    expect_equal(c, "x", values, x.download().values());
  });
  EXPECT_THAT(checked.text(),
              AllOf(HasSubstr("stored, thread 37 of block 0"), HasSubstr("suite_kernel.cu:3")));
}

TEST(Holds, AnExceptionIsACrash) {
  const CheckResult checked = check_property([](Case& c) { std::vector<int>(9).at(draw_size(c)) = 1; });
  EXPECT_THAT(checked.text(), AllOf(HasSubstr("uncaught std::out_of_range"), HasSubstr("n = 9\n")));
}

TEST(Holds, CheckingNothingIsAnError) {
  EXPECT_THAT(check_property(draw_size).error, HasSubstr("no case launched a kernel"));
  EXPECT_THAT(check_property([](Case& c) { c.reject(); }).error, HasSubstr("rejected"));
  EXPECT_THAT(check_property([](Case& c) { c.integer("n", 1, 0); }).error, HasSubstr("empty range"));
}

TEST(SubAllocations, EveryScenarioHasItsVerdictInAPool) {
  for (const warpfuzz::testing::Scenario& scenario : warpfuzz::testing::twin_scenarios()) {
    SCOPED_TRACE(scenario.name);
    EXPECT_TRUE(runs_clean([&](Case& c) { run_in_pool(c, scenario, scenario.correct); }));
    const CheckResult checked = check_launches([&](Case& c) { run_in_pool(c, scenario, scenario.faulty); });
    EXPECT_THAT(checked.failures, Contains(Field(&Failure::kind, scenario.kind)));
    EXPECT_THAT(checked.text(), ::testing::Not(HasSubstr("'pool'")));
  }
}

/// What RapidCheck prints.
std::string rapid_check(const std::function<void()>& property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  rc::detail::TestListenerAdapter listener;
  std::ostringstream text;
  printResultMessage(checkProperty(rc::detail::toProperty([&] { property(); }), {}, parameters, listener, {}),
                     text);
  return text.str();
}

std::vector<int> draw_digits(Case& c) {
  std::vector<int> digits;
  for (Collection each(c, "digit", 0, 30, 10); each.more();) digits.push_back(c.integer("value", 0, 9));
  return digits;
}

TEST(RapidCheck, AFindingFailsThePropertyAndShrinks) {
  const std::string text = rapid_check([] {
    const Described<int> size = *described_gen(draw_size);
    rc_check_launches([&](Case& c) { scale_in_small_buffer(c, size.value); });
  });
  EXPECT_THAT(text,
              AllOf(HasSubstr("n = 70\n"), HasSubstr("schedule:\n0\n"), HasSubstr("suite_kernel.cu:3")));
}

TEST(RapidCheck, ACollectionShrinksToTheElementsThatMatter) {
  const std::string text = rapid_check([] {
    const std::vector<int> digits = *gen(draw_digits);
    RC_ASSERT(std::count(digits.begin(), digits.end(), 7) < 2);
  });
  EXPECT_THAT(text, HasSubstr("[7, 7]"));
}

TEST(RapidCheck, TheTreeOfShrinksIsTheSameOnEveryWalk) {
  const rc::Shrinkable<std::vector<int>> root = gen(draw_digits)(rc::Random(3), 50);
  const auto first_walk = rc::shrinkable::walkPath(root, {2, 1});
  ASSERT_TRUE(first_walk);
  EXPECT_NE(first_walk->value(), root.value());
  EXPECT_EQ(rc::shrinkable::walkPath(root, {2, 1})->value(), first_walk->value());
  EXPECT_THAT(gen(draw_digits)(rc::Random(3), 0).value(), IsEmpty());
}

TEST(RapidCheck, PreconditionsHoldWhileShrinking) {
  const auto draw_odd = [](Case& c) {
    const int n = draw_size(c);
    c.assume(n % 2 == 1);
    return n;
  };
  EXPECT_THAT(rapid_check([&] { RC_ASSERT(*gen(draw_odd) < 10); }), HasSubstr("int:\n11\n"));
  EXPECT_THAT(rapid_check([] { rc_check_launches([](Case& c) { c.reject(); }); }), HasSubstr("Gave up"));
}

}  // namespace
