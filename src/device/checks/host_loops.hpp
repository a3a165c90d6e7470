#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "device/checks/host_trace.hpp"
#include "device/work.hpp"

namespace warpfuzz::device {

/// Finds a host that launches the same kernels on the same memory for ever.
///
/// A timing loop does the same for a while, and differs only in that the host counts. So once the same few
/// launches have gone on for a second, and again at doubling intervals, the program is traced between its
/// calls. It is proven to hang if a frame of its stack comes round in the same state, and two such laps then
/// make the same changes to its other memory and leave the devices the same. A host that counts or prints as
/// it loops gives no proof, and is stopped by the instruction budget.
class HostLoops {
 public:
  explicit HostLoops(Backend& backend) : backend_(backend) {}

  void begin_case(const CaseSettings& settings);
  void on_launch(const Launch& launch, const Call& call);
  /// Whether the next two need be called.
  bool is_suspicious() const { return repeats_ >= kLeastRepeats; }
  /// Call it first in each CUDA call of the program's. It gives the `hang` once there is one.
  std::optional<Finding> on_call_begun();
  /// Call it last in each, unless work is still under way.
  void on_call_ended();

 private:
  static constexpr uint64_t kLeastRepeats = 64;

  struct Proof {
    uint32_t calls = 0;
    HostFrameState anchor;
    bool has_recurred = false;
    uint64_t lap = 0;
    std::optional<uint64_t> last_lap;
  };

  bool completes_proof(const HostTrace& trace);
  bool has_spent_budget();
  Finding hang(bool is_proven);

  Backend& backend_;
  uint64_t budget_ = 0;
  std::vector<uint64_t> launches_;  ///< These are hashes of the few launches that repeat.
  uint64_t repeats_ = 0;
  KernelId kernel_{};
  LaunchShape shape_;
  Call call_;
  std::chrono::steady_clock::time_point suspicious_since_;
  std::chrono::seconds next_proof_after_{1};
  std::optional<Proof> proof_;
  bool is_tracing_ = false;
  std::optional<uint64_t> state_at_budget_;
  uint64_t last_hashed_repeat_ = 0;
};

}  // namespace warpfuzz::device
