// These functions let pytest judge each test of a `warpfuzz run`. Call them only within one.
#include "harness/run/agent.hpp"
#include "harness/run/running_test.hpp"

namespace warpfuzz::python {

extern "C" {

void warpfuzz_begin_test() { run::RunningTest::begin(*run::membership_of_run()); }

/// The text lasts until the next call.
const char* warpfuzz_end_test(bool has_failed) {
  static std::string verdict;
  return (verdict = run::RunningTest::end(has_failed)).c_str();
}

const char* warpfuzz_common_options() {
  return run::membership_of_run()->shared().settings.common_options.data();
}

/// This and the next two add the results of a `check` to the run's own.
void warpfuzz_adopt_launches(uint64_t launches) {
  run::SharedState& shared = run::membership_of_run()->shared();
  shared.launches += launches;
  ++shared.cuda_processes;
}

void warpfuzz_adopt_finding(const char* json) {
  run::membership_of_run()->send(run::EventKind::PropertyFinding, {.message = json});
}

void warpfuzz_adopt_refusal(const char* message) {
  run::membership_of_run()->send(run::EventKind::Refusal, {.message = message});
}

}  // extern "C"

}  // namespace warpfuzz::python
