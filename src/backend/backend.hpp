#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/coverage.hpp"
#include "model/device_model.hpp"
#include "model/finding.hpp"

namespace warpfuzz {

using DeviceAddress = uint64_t;
enum class ModuleId : uint32_t {};
enum class KernelId : uint32_t {};

enum class MemoryKind : uint8_t { Device, Pinned, Managed, Variable, DeviceHeap };

/// How findings speak of an allocation.
struct AllocationOrigin {
  MemoryKind kind = MemoryKind::Device;
  std::string_view api;                   ///< A literal such as "cudaMalloc".
  std::string name;                       ///< A variable's or buffer's name, if it has one.
  std::vector<uintptr_t> host_addresses;  ///< The call's return addresses, innermost first.
};

struct Allocation {
  DeviceAddress base = 0;
  uint64_t size = 0;
  AllocationOrigin origin;
  bool freed = false;
  std::vector<uintptr_t> freed_at;  ///< Return addresses, as in `origin`.
};

/// Such as "the 400-byte allocation 'matrix' from cudaMalloc".
std::string describe(const Allocation& allocation);
/// Adds the places where `allocation` was made and freed to the finding's sites.
void add_allocation_sites(const Allocation& allocation, Finding& finding);

struct KernelParameter {
  uint32_t offset = 0;
  uint32_t size = 0;
};

struct KernelInfo {
  std::string name;  ///< Demangled.
  std::vector<KernelParameter> parameters;
  uint32_t parameter_bytes = 0;
  uint32_t static_shared_bytes = 0;
  uint32_t local_bytes = 0;
  uint32_t max_threads_per_block = 0;  ///< From `__launch_bounds__`; zero if there is none.
  std::optional<Dim3> required_block;
  int ptx_architecture = 0;  ///< Such as 80: the PTX that was chosen for the device model.
  SourceFrame location;
};

/// A launch that the runtime has already held against the device model's limits.
struct LaunchRequest {
  KernelId kernel{};
  LaunchShape shape;
  std::span<const std::byte> parameters;  ///< Laid out as `KernelInfo::parameters` says.
  uint64_t max_resident_blocks = 1;       ///< On the whole device.
  bool cooperative = false;
  bool wants_footprint = false;
  /// The footprint may give plain stores as masks, since their values will not be compared range by range.
  bool masks_stores = false;
  /// If not, the kernel is merely executed: it gives no finding, and its bad accesses are dropped.
  bool checked = true;
};

enum class AccessKind : uint8_t { Read, Write, AtomicRead, AtomicWrite };

/// Bytes of global memory that a launch accessed. Volatile accesses count as atomic.
struct TouchedRange {
  DeviceAddress begin = 0;
  DeviceAddress end = 0;
  AccessKind kind = AccessKind::Read;
  uint32_t site = 0;  ///< One instruction that did so, for `Backend::access_stack`.
  /// With a `gap`, the range is stripes: `width` bytes that were accessed, then `gap` that were not, and so
  /// on until a last whole stripe. With a `mask`, each of its bits says whether `width` bytes were accessed,
  /// and the range may reach past its allocation. Memory that the host can reach
  /// comes in neither way.
  uint8_t width = 0;
  uint8_t gap = 0;
  uint64_t mask = 0;

  static constexpr uint64_t kMaskBits = 64;
};

/// Every status but the first two comes after a finding, and leaves a real context unusable.
enum class LaunchStatus : uint8_t {
  Completed,
  Abandoned,  ///< A fault that the user has accepted ended the kernel. Later launches can still be checked.
  IllegalAddress,
  MisalignedAddress,
  Assert,
  Trap,
  Hang,
};

/// How far the value of a dropped load has spread. It is followed as unset bytes are, but gives no finding.
enum class Poison : uint8_t {
  None,
  Stored,   ///< It lies in device memory, as unset bytes.
  Escaped,  ///< It decided a branch or an address, or reached the host, so any result may be its effect.
};

struct LaunchResult {
  LaunchStatus status = LaunchStatus::Completed;
  uint64_t warp_instructions = 0;
  Poison poison = Poison::None;
  std::vector<TouchedRange> footprint;
};

struct BackendOptions {
  DeviceModel model;
  CheckSet checks;
  bool report_same_value_stores = false;
  uint64_t memory_cap = uint64_t{2} << 30;  ///< On touched device memory and the state that goes with it.
  Coverage* coverage = nullptr;
  std::function<void(Finding)> on_finding;  ///< Called before the launch returns, once a case for a place.
  /// Whether the user knows of this fault or suppresses it, so that the work should go on past it.
  std::function<bool(const Finding&)> accepts;
  /// Told once of each place that a tolerance lets through. The finding's `label` names the tolerance.
  std::function<void(Finding)> on_tolerated;
  /// Told about once a second how many blocks of a long launch have finished.
  std::function<void(uint64_t finished, uint64_t blocks)> on_progress;
  std::function<void(std::string_view)> on_printf;  ///< Device `printf` output.
  /// Told each source line of a kernel at its first launch, and again when the line is reached. It may
  /// repeat.
  std::function<void(std::string_view file, uint32_t line, bool reached)> on_line;
};

struct CaseSettings {
  uint64_t schedule_seed = 0;                 ///< Zero is the plainest schedule: everything in order.
  uint64_t instruction_budget = 200'000'000;  ///< Warp instructions for each launch.
};

/// What lies beneath the CUDA runtime: the emulator or a GPU. Calls are synchronous and not thread-safe;
/// streams are the runtime's business. Any call may throw `Refusal` or `MemoryCapExceeded`, and the back end
/// stays usable.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Live allocations and module variables carry over; the addresses of freed ones may now be used again.
  virtual void begin_case(const CaseSettings& settings) = 0;

  /// Memory that nothing has written, aligned to 256 bytes at least. Holding sizes to the model is up to the
  /// caller.
  virtual DeviceAddress allocate(uint64_t size, AllocationOrigin origin) = 0;
  /// Lets kernels reach host memory at the host address `base`. The back end itself goes through `backing`,
  /// which may be a second mapping of the same bytes. Records of freed host memory that overlap it are
  /// dropped.
  virtual void map_host(DeviceAddress base, std::byte* backing, uint64_t size, AllocationOrigin origin) = 0;
  /// `base` must be that of a live allocation or host mapping.
  virtual void release(DeviceAddress base, std::vector<uintptr_t> host_addresses) = 0;
  /// The allocation, live or freed, that a pointer came from. A device pointer finds it even from far outside
  /// its bounds; a host pointer only from inside. The result is valid until the next call that allocates.
  virtual Allocation* find(DeviceAddress address) = 0;
  /// Whether `address` can only be a device pointer, even if `find` knows nothing of it.
  virtual bool is_device_address(DeviceAddress address) const = 0;
  /// Bytes that count against the memory cap now.
  virtual uint64_t touched_bytes() const = 0;

  // Each range must lie within one live allocation or host mapping.
  virtual void write(DeviceAddress to, std::span<const std::byte> from) = 0;
  virtual void read(std::span<std::byte> to, DeviceAddress from) = 0;
  virtual void copy(DeviceAddress to, DeviceAddress from, uint64_t size) = 0;
  virtual void fill(DeviceAddress to, std::byte value, uint64_t size) = 0;
  /// The offset from `from` of the first byte that nothing has written.
  virtual std::optional<uint64_t> first_unset(DeviceAddress from, uint64_t size) = 0;

  /// `wrapper` is the argument of `__cudaRegisterFatBinary`; it is not used after the call.
  virtual ModuleId load_module(const void* wrapper) = 0;
  /// Gives a `__managed__` variable its mapped host memory and writes its initial value. Call it before any
  /// other use of the module.
  virtual void bind_variable(ModuleId module, std::string_view symbol, DeviceAddress address) = 0;
  /// Returns the module's variables to their initial values, as `cudaDeviceReset` does.
  virtual void reset_module(ModuleId module) = 0;
  virtual std::optional<DeviceAddress> find_variable(ModuleId module, std::string_view symbol) = 0;
  virtual std::optional<KernelId> find_kernel(ModuleId module, std::string_view symbol) = 0;
  virtual const KernelInfo& kernel_info(KernelId kernel) = 0;
  virtual std::vector<SourceFrame> access_stack(KernelId kernel, uint32_t site) = 0;

  virtual void set_device_heap_bytes(uint64_t size) = 0;
  virtual LaunchResult launch(const LaunchRequest& request) = 0;
};

}  // namespace warpfuzz
