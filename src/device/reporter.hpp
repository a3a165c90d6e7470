#pragma once

#include <atomic>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "backend/backend.hpp"
#include "device/error.hpp"
#include "device/host_frames/call_stack.hpp"

namespace warpfuzz::device {

/// One call of the CUDA API.
struct Call {
  std::string_view api;  ///< A literal.
  std::shared_ptr<const CallStack> stack;

  Site site(std::string role) const { return {.role = std::move(role), .host_addresses = *stack}; }
};

/// The figures of `CaseSummary`, where a signal handler can read them.
struct Tally {
  std::atomic<uint64_t> launches = 0;
  std::atomic<uint64_t> warp_instructions = 0;
  std::atomic<uint64_t> touched_bytes = 0;
  std::atomic<bool> device_failed = false;
  std::atomic<bool> over_memory_cap = false;
  std::atomic<bool> abandoned_a_launch = false;
  std::atomic<Poison> poison = Poison::None;
  SharedSampling sampling;

  void clear();
};
Tally& tally();

/// The one way out for findings.
class Reporter {
 public:
  Reporter(CheckSet checks, const BackendOptions& options) : checks_(checks), options_(options) {}

  bool wants(FindingKind kind) const { return checks_.has(kind); }
  /// Whether `place`, a hash of where a finding lies, is new in this case.
  bool first_time(uint64_t place) { return seen_.insert(place).second; }
  void begin_case() { seen_.clear(); }

  /// Passes a finding on with its host frames resolved.
  void deliver(Finding finding);
  /// Delivers a finding unless its kind is turned off or this case has had it.
  void report(Finding finding);
  /// Counts a finding under the tolerance of that name, once for each place. If tolerances are off, it
  /// reports it.
  void tolerate(std::string_view tolerance, Finding finding);
  /// Counts a call whose work cannot be watched fully, whether or not they are.
  void count_unwatched(std::string_view name, const Call& call);
  /// Whether the user has accepted a kernel's fault. They are asked once for each place.
  bool accepts(Finding finding);
  /// Reports a fault in the arguments of `call`, which is blamed, and ends the call with `code`.
  [[noreturn]] void reject(const Call& call, Finding finding, Error code = Error::InvalidValue);

 private:
  void count(std::string_view name, Finding finding);

  CheckSet checks_;
  const BackendOptions& options_;
  std::unordered_map<uint64_t, bool> answers_;
  std::unordered_set<uint64_t> seen_;
  std::unordered_set<uint64_t> tolerated_;
};

}  // namespace warpfuzz::device
