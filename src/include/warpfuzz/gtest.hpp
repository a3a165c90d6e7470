#pragma once

#include <gtest/gtest.h>

#include <optional>

#include "warpfuzz/in_process.hpp"

/// This header is for an existing GoogleTest suite, which links its own GoogleTest and
/// `warpfuzz::in_process`.
namespace warpfuzz {
namespace detail {

inline ::testing::AssertionResult assertion_of(const CheckResult& checked) {
  if (checked.passed() && checked.cases == 0)
    return ::testing::AssertionFailure()
           << "warpfuzz: a precondition rejected the case, so nothing was checked";
  return ::testing::AssertionResult(checked.passed()) << "\n" << checked.text();
}

}  // namespace detail

/// `check_property` as an assertion: `EXPECT_TRUE(warpfuzz::holds(property))`. The property should use
/// warpfuzz's comparisons, since GoogleTest's would fail the test at every step of shrinking.
inline ::testing::AssertionResult holds(const std::function<void(Case&)>& property,
                                        const CheckOptions& options = {}) {
  return detail::assertion_of(check_property(property, options));
}

/// `check_launches` as an assertion: `EXPECT_TRUE(warpfuzz::runs_clean([&] { launch(x); }))`.
template <typename Body>
::testing::AssertionResult runs_clean(const Body& body, const CheckOptions& options = {}) {
  return detail::assertion_of(check_launches(body, options));
}

/// When this object is destroyed, each finding made during its life fails the current test, at the finding's
/// source line.
class ExpectNoFindings {
 public:
  explicit ExpectNoFindings(const CheckOptions& options = {}, Place place = Place::here())
      : scope_(options), place_(place) {}

  ~ExpectNoFindings() {
    const CheckResult checked = scope_.finish();
    for (const Failure& failure : checked.failures) {
      const Place at = failure.file.empty() ? place_ : Place{failure.file.c_str(), failure.line};
      ADD_FAILURE_AT(at.file, at.line) << failure.text;
    }
    if (!checked.error.empty()) ADD_FAILURE_AT(place_.file, place_.line) << "warpfuzz: " << checked.error;
  }

 private:
  LaunchScope scope_;
  Place place_;
};

/// Puts every test, with its fixture, in an `ExpectNoFindings`, and puts one around them all for the set-up
/// and tear-down of suites and environments. Call it after `InitGoogleTest`.
inline void check_every_test(const CheckOptions& options = {}) {
  class Listener : public ::testing::EmptyTestEventListener {
   public:
    explicit Listener(const CheckOptions& each) : options_(each) {}

    void OnTestIterationStart(const ::testing::UnitTest& /*tests*/, int /*iteration*/) override {
      between_tests_.emplace(options_);
    }
    void OnTestIterationEnd(const ::testing::UnitTest& /*tests*/, int /*iteration*/) override {
      between_tests_.reset();
    }
    void OnTestStart(const ::testing::TestInfo& test) override {
      scope_.emplace(options_, Place{test.file(), test.line()});
    }
    void OnTestEnd(const ::testing::TestInfo& /*test*/) override { scope_.reset(); }

   private:
    CheckOptions options_;
    std::optional<ExpectNoFindings> between_tests_;
    std::optional<ExpectNoFindings> scope_;
  };
  ::testing::UnitTest::GetInstance()->listeners().Append(new Listener(options));
}

}  // namespace warpfuzz
