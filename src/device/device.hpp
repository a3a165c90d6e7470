#pragma once

#include <memory>
#include <string>

#include "device/checks/host_watch.hpp"
#include "device/checks/managed_ownership.hpp"
#include "device/checks/stream_races.hpp"
#include "device/control.hpp"
#include "device/memory/memory.hpp"
#include "device/memory/transfers.hpp"
#include "device/work.hpp"

namespace warpfuzz::runtime {

/// Where an operation runs. Executing one adds it to `clock`.
struct Lane {
  TimelineId timeline;
  Clock& clock;
  std::string_view description;  ///< A literal such as "a non-blocking stream".
  bool is_legacy = false;
};

/// When a copy or memset makes the host wait.
enum class Waiting : uint8_t {
  Never,        ///< In a graph.
  AsAsyncCall,  ///< For pageable destinations, and from host to host.
  AsSyncCall,   ///< Unless it stays within device memory.
};

/// Executes work at once, keeps it pending until the host synchronises, and shows it to the stream checkers.
/// On a GPU it only starts the work, and synchronising waits for it.
class Device {
 public:
  explicit Device(const Options& options);

  const DeviceModel& model() const { return gpu_ != nullptr ? gpu_->card().model() : options_.backend.model; }
  /// A real card's attributes; none on the emulator.
  std::span<const int> card_attributes() const;
  /// Null on the emulator.
  gpu::Gpu* gpu() const { return gpu_; }
  Backend& backend() { return *backend_; }
  Reporter& reporter() { return reporter_; }
  Memory& memory() { return memory_; }
  Timelines& timelines() { return timelines_; }
  ManagedOwnership& managed() { return managed_; }
  /// Never on a GPU.
  bool finds_stream_races() const { return reporter_.wants(FindingKind::StreamRace); }

  void execute(const Copy& copy, const Call& call, Lane lane, Waiting waiting);
  void execute(const Fill& fill, const Call& call, Lane lane, Waiting waiting);
  void execute(const Launch& launch, const Call& call, Lane lane);
  void execute(const PoolEvent& event, const Call& call, Lane lane);

  /// For an event on a GPU: an operation that notes when it is reached.
  gpu::Stamp stamp(Lane lane);

  /// The host now knows that all that `clock` covers is complete. Without a `call`, nothing is reported.
  void synchronize(const Clock& clock, const Call* call) { complete(timelines_.pending_in(clock), call); }
  void synchronize_all(const Call* call) { complete(timelines_.pending(), call); }
  /// Prints what kernels have printed. CUDA does so when the host waits, but not when it only asks.
  void flush_output();
  /// Frees an allocation that nothing pending uses.
  void release(DeviceAddress base, const Call& call);
  void release_all(const Call& call);

  /// The error of a context that a kernel has ended. Work is skipped from then on.
  cudaError_t sticky_error() const { return sticky_error_; }
  void fail(cudaError_t error) { sticky_error_ = error; }
  /// The same, for an error that a finding explains.
  void lose(cudaError_t error);
  std::optional<KernelId> last_kernel() const { return last_kernel_; }
  const LaunchShape& last_shape() const { return last_shape_; }
  /// A repeatable stand-in for the time that the work so far has taken.
  uint64_t nanoseconds() const { return nanoseconds_; }

  FaultVerdict judge(const HostFault& fault);
  void close_after_step(DeviceAddress address);
  void begin_case(const CaseSettings& settings);

 private:
  /// It does so only if no device code of the user's takes part, and says whether it did.
  bool add_launch_site(Finding& finding) const;
  BackendOptions backend_options();
  std::unique_ptr<Backend> make_backend();
  void enter_queue(Lane lane);
  LaunchResult run_kernel(const Launch& launch, const Call& call, Lane lane, bool checked);
  SharedOperation start(const Call& call, Lane lane, std::optional<KernelId> kernel = std::nullopt);
  template <class CopyOrFill>
  void transfer(const CopyOrFill& action, const Transfer& ends, const Call& call, Lane lane, bool waits);
  void observe(const SharedOperation& operation, Lane lane, std::span<const TouchedRange> ranges, bool waits);
  void watch_host_memory(const SharedOperation& operation, std::span<const TouchedRange> ranges);
  void complete(std::span<const Moment> moments, const Call* call);

  const Options& options_;
  Reporter reporter_;
  gpu::Gpu* gpu_ = nullptr;
  std::unique_ptr<Backend> backend_;
  Memory memory_;
  Timelines timelines_;
  StreamRaces races_;
  HostWatch host_watch_;
  ManagedOwnership managed_;
  cudaError_t sticky_error_ = cudaSuccess;
  const Call* emulated_launch_ = nullptr;  ///< While its kernel runs.
  std::optional<KernelId> last_kernel_;
  LaunchShape last_shape_;
  uint64_t nanoseconds_ = 0;
  std::string output_;
  std::vector<TouchedRange> ranges_;
};

}  // namespace warpfuzz::runtime
