#pragma once

#include <memory>
#include <string>

#include "device/checks/host_loops.hpp"
#include "device/checks/stream_checkers.hpp"
#include "device/control.hpp"
#include "device/memory/memory.hpp"
#include "device/work.hpp"

namespace warpfuzz::device {

/// The devices of the process. It executes operations on the back end, keeps them pending until the host
/// synchronises, and shows them to the stream checkers. When an operation may run is up to the `Dispatcher`.
class Platform {
 public:
  /// What has become of a kernel. It is empty once the kernel has ended, or has been started on a GPU.
  using Outcome = std::optional<Suspension>;

  explicit Platform(const Options& options);

  const Options& options() const { return options_; }

  Backend& backend() { return *backend_; }
  const Capabilities& capabilities() const { return capabilities_; }
  const DeviceModel& model() const { return capabilities_.model; }
  int devices() const { return capabilities_.devices; }
  Reporter& reporter() { return reporter_; }
  Memory& memory() { return memory_; }
  PendingWork& pending() { return pending_; }
  StreamCheckers& checkers() { return checkers_; }
  HostLoops& host_loops() { return host_loops_; }
  /// The memory that the kernels of a device may use.
  AccessMask& access_of(int device) { return access_[device]; }

  /// Gives work the next ticket of its queue.
  SharedOperation enqueue(const Work& work, StreamPosition position);
  /// Executes anything but a host function or a graph. A bad argument is thrown as an `ApiError`.
  Outcome execute(const Action& action, const SharedOperation& operation);
  /// Hands the back end an operation, or one of the copies that a routine makes.
  OperationResult submit(const Operation& operation, const Request& request);
  /// Enqueues and executes a copy or memset, and waits for it. All that it follows must have been executed.
  void transfer_and_wait(const Work& work, const StreamPosition& position);
  /// Lets a suspended kernel run on, and updates `outcome`. False if the kernel had no reason to.
  bool resume(const SharedOperation& kernel, Resume when, Outcome& outcome);
  /// Fails with a `hang` of the first of these stuck kernels, whose message ends with `note`.
  void report_deadlock(std::span<const SharedOperation> kernels, std::string note);

  /// Fails with the `hang` of a host that launches for ever, if that has come to light. Each CUDA call starts
  /// with it.
  void check_host_loop();

  /// The host now knows that all that `clock` covers is complete. Without a `call`, nothing is reported.
  void synchronize(const Clock& clock, const Call* call) { complete(pending_.covered_by(clock), call); }
  void synchronize_all(const Call* call) { complete(pending_.all(), call); }
  /// Prints what kernels have printed. CUDA does so when the host waits, but not when it only asks.
  void flush_output();
  /// Frees an allocation that nothing pending uses.
  void release(DeviceAddress base, const Call& call);
  /// Frees stream-ordered memory from the host, which races with all pending work that uses it.
  void release_unordered(DeviceAddress base, const Call& call);
  /// Reports those races for a range that the host is about to take away.
  void end_unordered(DeviceAddress base, uint64_t size, const Call& call);

  /// The error of a context that a kernel has ended. Work is skipped from then on.
  Error sticky_error() const { return sticky_error_; }
  bool has_failed() const { return sticky_error_ != Error::Success; }
  void fail(Error error) { sticky_error_ = error; }
  std::optional<KernelId> last_kernel() const { return last_kernel_; }
  const LaunchShape& last_shape() const { return last_shape_; }
  void begin_case(const CaseSettings& settings);

 private:
  /// Says whether the launch is to blame, since no device code of the user's takes part. Otherwise it adds
  /// the site only for a script.
  bool add_launch_site(Finding& finding) const;
  /// Says whether the back end must be told what each operation follows.
  bool needs_order() const {
    return capabilities_.runs_unattended || options_.backend.transcriber != nullptr;
  }
  std::unique_ptr<Backend> make_backend();
  template <class CopyOrFill>
  void transfer(const CopyOrFill& request, const SharedOperation& operation, bool host_waits);
  template <class CopyOrFill>
  void transfer_and_wait(const CopyOrFill& request, const Work& work, const StreamPosition& position);
  void report_overlap(const CopyRequest& copy, const Call& call);
  void note_transfer(const CopyRequest& copy, const Call& call);
  void note_transfer(const FillRequest& /*fill*/, const Call& /*call*/) {}
  void compute(const Routine& routine, const SharedOperation& operation);
  Outcome launch(const Launch& launch, const SharedOperation& operation);
  template <class Step>
  auto run_kernel(const Operation& kernel, const Step& step);
  Outcome conclude(const SharedOperation& kernel, const OperationResult& result);
  void lose_device(Error error);
  void allocate_or_free(const PoolEvent& event, const SharedOperation& operation);
  void complete(std::span<const Ticket> tickets, const Call* call);

  const Options& options_;
  std::unique_ptr<Backend> backend_;
  const Capabilities& capabilities_;
  Reporter reporter_;
  Memory memory_;
  PendingWork pending_;
  StreamCheckers checkers_;
  HostLoops host_loops_{*backend_};
  std::vector<AccessMask> access_;
  Error sticky_error_ = Error::Success;
  const Call* running_launch_ = nullptr;  ///< It is set while the emulator runs that launch's kernel.
  std::optional<KernelId> last_kernel_;
  LaunchShape last_shape_;
  std::string output_;
  std::vector<TouchedRange> ranges_;
};

}  // namespace warpfuzz::device
