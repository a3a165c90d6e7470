#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/run/membership.hpp"

namespace warpfuzz::run {

/// One test of a runner within `warpfuzz run`. It is a case of its own, so that a fault or a refusal fails
/// this test and leaves the device fit for the next. Its members need the core locked.
class RunningTest {
 public:
  /// Returns the test that is in progress, if there is one.
  static RunningTest* current();
  static void begin(Membership& run);
  /// Waits for the test's work. Returns the text of what should fail the test, which is empty if nothing
  /// should.
  static std::string end(bool has_failed);

  explicit RunningTest(Membership& run) : run_(run) {}

  void add_finding(Finding finding);
  void add_tolerated(const Finding& finding);
  void add_refusal(const std::string& message);

 private:
  std::string verdict(bool has_failed);

  Membership& run_;
  std::vector<Finding> findings_;
  std::vector<Finding> unset_downloads_;
  std::string refusal_;
};

}  // namespace warpfuzz::run
