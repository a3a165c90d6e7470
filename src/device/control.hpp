#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "backend/backend.hpp"
#include "backend/gpu/gpu.hpp"
#include "model/code_choice.hpp"

/// How a harness steers the device core that the code under test calls. The CUDA API has no context argument,
/// so there is one core in a process.
namespace warpfuzz::device {

struct FatBinary;

/// Every model that `--device` accepts; the first is the default.
std::span<const DeviceModel> device_models();
/// Takes a card ("v100"), a generation ("maxwell") or an architecture ("sm_86"). Throws a `Refusal` that
/// lists the models if there is none of that name.
const DeviceModel& device_model_named(std::string_view name);

struct Options {
  /// `on_finding` gets the core's own findings too, with host frames resolved, on any thread but one at a
  /// time. Without `on_printf`, device output goes to `stdout`.
  BackendOptions backend;
  /// Unsupported PTX or API. It should not return; if it does, CUDA calls fail for the rest of the case.
  std::function<void(const std::string& message)> on_refusal;
  /// Told when device work starts and ends, since wall-clock limits are for host code alone.
  std::function<void(bool running)> on_device_work;
  /// Told of each launch before it runs. If it answers false, the emulator merely executes that kernel.
  std::function<bool(const KernelInfo& kernel)> on_launch;
  std::function<void(const OperationResult& result)>
      on_kernel_step;                ///< Told when a kernel ends or is suspended.
  std::function<void()> on_routine;  ///< Told of each routine of a library before it is computed.
  std::function<void()> on_first_call;
  std::function<void(const CodeChoice& choice)> on_code;  ///< It hears of each module that is loaded.
  std::function<void()> on_device_lost;  ///< A kernel's fault makes CUDA calls fail for the rest of the case.
  /// Told of a fat binary just before `exit` or `dlclose` takes it away.
  std::function<void(const FatBinary& binary)> on_unload;
  std::function<void()> on_memory_cap;  ///< CUDA calls fail for the rest of the case.
  std::optional<gpu::Options> gpu;      ///< A card then takes the place of the emulator and of the model.
  /// Gets the bytes of each copy from device memory to the host, and the allocation's name if it has one.
  /// Bytes that nothing wrote hold poison on either back end. On a GPU, such a copy then waits for all
  /// streams.
  std::function<void(std::string_view name, std::string_view bytes)> on_download;
  /// If it is set, `on_tolerated` hears of each call that copies unset bytes from the emulator to the host.
  bool counts_unset_downloads = false;
};

/// Starts afresh on a new device. Until the first call, findings and refusals go to `stderr`, and a refusal
/// ends the process. Throws a `Refusal` if the program already holds memory or streams of that first device.
void configure(Options options);

// These give what `configure` was given, and take no lock.
const DeviceModel& configured_model();
int configured_devices();
/// A refusal from a place that has no error code to return.
[[noreturn]] void refuse_and_exit(const std::string& message);

struct CaseSummary {
  uint64_t launches = 0;
  uint64_t warp_instructions = 0;
  uint64_t touched_bytes = 0;    ///< Still held when the case ended.
  bool device_failed = false;    ///< A finding made CUDA calls fail, which explains what the host did next.
  bool over_memory_cap = false;  ///< CUDA calls failed from then on, so the case must be skipped.
  bool abandoned_a_launch =
      false;  ///< An accepted fault ended it, so the rest of that kernel went unchecked.
  bool poisoned =
      false;  ///< An accepted fault, or leaving out blocks, has spoilt what the host can see of the results.
  Sampling sampling;
  DeviceTime device_time;  ///< Only `end_case` gives it, on a GPU that has been told to measure it.

  /// Whether a wrong result or a crash on the host would only be an effect of that.
  bool explains_host_failures() const { return device_failed || over_memory_cap || poisoned; }
};

/// Clears the errors and pending work of the last case. Allocations, streams and device variables carry over.
void begin_case(const CaseSettings& settings);
/// The case so far. It takes no lock, so a signal handler may call it.
CaseSummary case_summary();
/// Waits for all streams, which may still give findings.
CaseSummary end_case();

/// Opens the back end now rather than at the first CUDA call. It gives null after a refusal.
const Capabilities* open_backend();
/// Waits for the card and checks its canaries, as `end_case` does, but the case goes on.
void sweep_gpu();
/// Decodes the kernels of that demangled name now, so that forked children need not.
void prepare_kernel(std::string_view name);

/// The kernel that this case launched last, demangled; empty if there is none.
std::string last_kernel();
std::optional<LaunchShape> last_launch_shape();
/// Adds to a `wrong-result` who stored the element, which the host has downloaded in a case that is
/// described.
void add_last_store(std::span<const std::byte> element, Finding& finding);
/// Names a device allocation in findings.
void name_allocation(const void* device_pointer, std::string_view name);
/// The offset of the first byte of a device range that nothing has written.
std::optional<uint64_t> first_unset(const void* device_pointer, uint64_t size);

/// The parts of a device range that something has written, as offsets from its start.
std::vector<AddressRange> set_ranges(const void* device_pointer, uint64_t size);

/// Fills memory that no pending work uses, as `Backend::write_repeating` does.
void write_repeating(void* device_pointer, uint64_t size, std::span<const std::byte> period);
/// This is `Backend::make_case_huge`.
void make_case_huge();

}  // namespace warpfuzz::device
