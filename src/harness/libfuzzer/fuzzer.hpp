#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "harness/execution/breeder.hpp"
#include "harness/execution/libfuzzer_hooks.hpp"
#include "harness/libfuzzer/invocation.hpp"
#include "harness/libfuzzer/selection.hpp"
#include "harness/session/tally.hpp"
#include "reports/finding_log.hpp"
#include "reports/source_lines.hpp"
#include "reports/suppressions.hpp"

namespace warpfuzz::libfuzzer {

/// Runs and mutates a stock binary's inputs, in libFuzzer's own process. Like a worker it keeps one device
/// model, since the code under test may keep memory, streams and device properties in statics.
class Fuzzer {
 public:
  /// It connects itself to libFuzzer, so there is only one.
  Fuzzer(Invocation invocation, Selection selection, const std::string& device);

  /// A finding ends the process.
  void run(std::string_view bytes);
  /// Call this when libFuzzer has found nothing. It prints the counts, and ends the process with status 2 if
  /// they make no pass.
  void judge_work() const;
  /// Reports a hang. The executor raises `kTimeoutSignal` in a case that goes on launching kernels.
  [[noreturn]] void on_timeout_signal();

 private:
  std::optional<Artefact> runnable(std::string_view bytes) const;
  void count(const CaseReport& report);
  std::string mutate(const MutationRequest& request);
  std::string shorter_input(const MutationRequest& request);
  Artefact breed(const MutationRequest& request);
  const Property& any_target(Rng& rng) const;
  Breeder& breeder_of(const std::string& target);
  void receive(MessageType type, std::string_view payload);
  bool is_another_bug(const Finding& finding);
  void print(const Finding& finding) const;
  [[noreturn]] void fail(const Finding& finding) const;

  Invocation invocation_;
  Selection selection_;
  std::string device_;
  bool replays_;
  Targets targets_;  ///< A search chooses among these targets.
  Suppressions suppressions_;
  std::string token_to_keep_;  ///< Under -minimize_crash, a shorter input must have this token.
  SourceLines sources_;
  Coverage coverage_;
  SharedState state_;
  std::optional<Executor> executor_;
  std::map<std::string, Breeder> breeders_;

  /// This is the current case's target, and is null before the first case.
  const Property* target_ = nullptr;
  std::optional<Script> wanted_;  ///< This is a parent that must run before it can be mutated.
  bool declines_next_input_ = false;
  bool met_another_bug_ = false;  ///< The current case has had a finding with another token.
  uint64_t unchecked_in_a_row_ = 0;
  std::map<std::string, Tally> tallies_;
};

}  // namespace warpfuzz::libfuzzer
