#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuzz/case.hpp"

/// The checkers for a test program with its own `main`, which links `warpfuzz::in_process`. Everything runs
/// on the emulator in the calling process, so a crash or a hang of host code is the program's own. Use these
/// from one thread at a time; the code under test may have more. gtest.hpp and rapidcheck.hpp build on them.
namespace warpfuzz {

struct CheckOptions {
  uint64_t cases = 100;        ///< A property runs this many fresh cases.
  uint64_t seed = 1;           ///< Equal seeds give a property equal cases.
  double shrink_seconds = 30;  ///< Shrinking a property's failure takes at most this long.
  uint64_t schedule = 0;  ///< It seeds the schedule of a single run. Zero runs warps and blocks in order.
  uint64_t instruction_budget = 200'000'000;  ///< A launch of more warp instructions is an unproven `hang`.
};

/// One finding.
struct Failure {
  std::string kind;  ///< Such as "out-of-bounds".
  std::string file;  ///< It is empty if the finding has no source line.
  int line = 0;
  std::string text;  ///< The whole finding, as the commands would print it.
};

struct [[nodiscard]] CheckResult {
  std::vector<Failure> failures;
  std::string error;  ///< Why the checking could not be done, such as unsupported PTX.
  uint64_t cases = 0;
  uint64_t rejected = 0;  ///< Rejected cases are not counted in `cases`.
  uint64_t launches = 0;

  bool passed() const { return failures.empty() && error.empty(); }
  /// The failures and the error, or what a pass covered.
  std::string text() const;
};

/// Collects the findings of all CUDA calls during its life. Scopes nest, and the innermost gets the finding.
/// Allocations and streams outlast a scope; the error that a faulting kernel leaves does not.
class LaunchScope {
 public:
  explicit LaunchScope(const CheckOptions& options = {});
  ~LaunchScope();
  LaunchScope(const LaunchScope&) = delete;
  LaunchScope& operator=(const LaunchScope&) = delete;

  /// Waits for the device and ends the scope. Call it once; otherwise the findings go to the scope around it.
  CheckResult finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Runs `body` once. Its `Case` serves device buffers and comparisons, and gives the simplest draws. An
/// exception from `body` is passed on, unless there is a finding to explain it.
CheckResult check_launches(const std::function<void(Case&)>& body, const CheckOptions& options = {});
inline CheckResult check_launches(const std::function<void()>& body, const CheckOptions& options = {}) {
  return check_launches([&](Case& /*c*/) { body(); }, options);
}

/// Runs fresh cases, the simplest first, and shrinks the first that fails. An exception from `property` is a
/// `crash`.
CheckResult check_property(const std::function<void(Case&)>& property, const CheckOptions& options = {});

/// Starts afresh on a device model that `--device` accepts, and throws for any other. All device memory and
/// streams are lost, so call it first. The default is one H100. `gpus` is as for `--gpus`.
void use_device(std::string_view model, int gpus = 1);

}  // namespace warpfuzz
