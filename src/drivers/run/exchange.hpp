#pragma once

#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/backend.hpp"
#include "common/line_coverage.hpp"
#include "drivers/workers/gpu_use.hpp"

/// What passes between `warpfuzz run` and the processes under it. They find it by a path in the environment,
/// since scripts and test runners close the descriptors that they inherit.
namespace warpfuzz::run {

inline constexpr const char* kFolderVariable = "WARPFUZZ_RUN_FOLDER";

struct Settings {
  std::array<char, 32> device{};
  CheckSet checks;
  bool report_same_value_stores = false;
  uint64_t memory_cap = 0;
  CaseSettings launches;
  std::optional<GpuUse> gpu;
  std::array<char, PATH_MAX> driver_path{};  ///< NVIDIA's, with `gpu`.
};

/// Every process maps it, so the counts outlast a process that is killed.
struct SharedState {
  Settings settings;
  std::atomic<uint64_t> cuda_processes = 0;
  std::atomic<uint64_t> launches = 0;
  std::atomic<bool> device_failed = false;  ///< In some process, CUDA calls failed because of a finding.
  std::atomic<bool> lost_event = false;
};

enum class EventKind : char { Finding = 'F', Refusal = 'R' };

/// A refusal travels as the message of a finding.
struct Event {
  EventKind kind;
  Finding finding;
};

/// The side of `warpfuzz run`: a private temporary folder, which goes with this object.
class Exchange {
 public:
  explicit Exchange(const Settings& settings);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  const std::string& folder() const { return folder_; }
  const SharedState& state() const { return *state_; }
  /// Those that have come since the last call.
  std::vector<Event> take_events();
  /// All that have been sent.
  LineCoverage lines() const;
  /// Whether a process that has joined is still alive.
  bool has_members() const;

 private:
  std::string folder_;
  SharedState* state_ = nullptr;
  uint64_t events_read_ = 0;
};

/// The side of a process under test, which is a member until it ends. Throws a `Refusal` if the exchange is
/// gone.
SharedState& join_exchange(const std::string& folder);
/// NVIDIA's driver under a name that the auditor lets through.
std::string real_driver_in(const std::string& folder);
/// One write, so that the events of several processes do not mix. False if it failed.
bool send_event(const std::string& folder, const Event& event);
bool send_lines(const std::string& folder, const LineCoverage& lines);

}  // namespace warpfuzz::run
