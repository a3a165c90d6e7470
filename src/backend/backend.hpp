#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <cstring>
#include "backend/request.hpp"
#include "backend/sub_allocations.hpp"
#include "backend/tensor_map.hpp"
#include "model/cluster_rules.hpp"
#include "model/coverage.hpp"
#include "model/device_model.hpp"
#include "model/mutant.hpp"

namespace warpfuzz {

enum class ModuleId : uint32_t {};

namespace transcript {
class Transcriber;
}

struct KernelParameter {
  uint32_t offset = 0;
  uint32_t size = 0;
  enum class Form : uint8_t { Structure, Integer, Float } form = Form::Structure;
};

struct KernelInfo {
  std::string name;  ///< The name is demangled.
  std::vector<KernelParameter> parameters;
  uint32_t parameter_bytes = 0;
  uint32_t static_shared_bytes = 0;
  uint32_t local_bytes = 0;
  uint32_t registers = 0;  ///< The emulator has each thread's count from the machine code, or else zero.
  uint32_t max_threads_per_block = 0;  ///< This comes from `__launch_bounds__`, and is zero without any.
  std::optional<Dim3> required_block;
  ClusterRules clusters;
  int ptx_architecture = 0;  ///< The PTX that was chosen for the device model is for this, such as 80.
  SourceFrame location;
};

struct BackendOptions {
  DeviceModel model;
  int devices = 1;  ///< How many cards of that model the emulator stands for.
  CheckSet checks;
  bool report_same_value_stores = false;
  uint64_t memory_cap = uint64_t{2} << 30;  ///< It limits touched device memory and the checkers' state.
  Coverage* coverage = nullptr;
  /// It hears of each place once a case, before the launch returns.
  std::function<void(Finding)> on_finding;
  /// Whether the user knows of this fault or suppresses it, so that the work should go on past it.
  std::function<bool(const Finding&)> accepts;
  /// Completes a finding that is made during a launch, but may go to `on_finding` only after it.
  std::function<void(Finding&)> add_launch_site;
  /// Told once of each place that a tolerance lets through. The finding's `label` names the tolerance.
  std::function<void(Finding)> on_tolerated;
  /// Told about once a second how many blocks of a long launch have finished.
  std::function<void(uint64_t finished, uint64_t blocks)> on_progress;
  std::function<void(std::string_view)> on_printf;  ///< Device `printf` output.
  /// Told each source line of a kernel at its first launch, and again when the line is reached. It may
  /// repeat.
  std::function<void(std::string_view file, uint32_t line, bool reached)> on_line;
  /// Told at the end of a case that `surveys_mutants` of each mutant of the kernels that it launched. It may
  /// repeat.
  std::function<void(const Mutant& mutant, bool reached)> on_mutant;
  transcript::Transcriber* transcriber = nullptr;  ///< The emulator tells it of all its work.
};

struct CaseSettings {
  uint64_t schedule_seed = 0;                 ///< Zero gives the plainest schedule, with everything in order.
  uint64_t instruction_budget = 200'000'000;  ///< Warp instructions for each launch.
  /// The case is run for a report, so a GPU measures `DeviceTime` and the emulator keeps what `last_store`
  /// needs.
  bool is_described = false;
  uint64_t sample_blocks = 0;  ///< Unless it is zero, a launch of more blocks runs only so many.
  bool surveys_mutants = false;
  MutantId mutant = 0;  ///< Unless it is zero, the emulator's kernels run with this change.
};

/// What sets one back end apart from the other.
struct Capabilities {
  DeviceModel model;
  int devices = 1;
  std::span<const int> attributes;  ///< A real card's own values, by `CUdevice_attribute`.
  uint64_t capacity = 0;            ///< The bytes that each device can allocate.
  /// Launches give footprints, without which races between streams cannot be judged.
  bool sees_accesses = false;
  /// Work goes on after `submit` has returned, so it must be told what it follows, and be waited for.
  bool runs_unattended = false;
  bool has_textures = false;  ///< Kernels can use the allocations that `texture.hpp` describes.
};

/// How long a card was busy. Work that overlaps counts once.
struct DeviceTime {
  double kernel_seconds = 0;
  double copy_seconds = 0;  ///< Memsets included.
};

/// The last store to some bytes of device memory.
struct LastStore {
  std::optional<Site> site;  ///< There is none if an upload or a memset wrote them last.
  std::string kernel;
  LaunchShape shape;
};

/// A card's context has ended, after a finding. Every later call that needs it throws this too.
struct DeviceLost {
  int error;  ///< A `CUresult`.
};

/// A card will not take a launch that its limits allow.
struct LaunchRejected {
  int error;  ///< A `CUresult`.
  std::string reason;
};

/// These have the numbers of `cudaLimit` and `CUlimit`.
enum class Limit : uint8_t {
  StackSize = 0,
  PrintfFifoSize = 1,
  MallocHeapSize = 2,
  PendingLaunchCount = 4,
  MaxL2FetchGranularity = 5,
  PersistingL2CacheSize = 6,
};

struct AddressRange {
  DeviceAddress begin = 0;
  DeviceAddress end = 0;
};

enum class Resume : uint8_t {
  IfWoken,  ///< The kernel runs only if memory that it polls has changed.
  Anyway,   ///< It also runs if it is not provably stuck, since its wait may have a bound.
};

/// What lies beneath the device core: the emulator or a GPU. It is not thread-safe. Any call may throw
/// `Refusal` or `MemoryCapExceeded`, and the back end stays usable. It may also throw `DeviceLost`.
///
/// A GPU only starts an operation in `submit`. The emulator executes it there, unless a kernel waits for
/// something outside itself and is suspended. A function that is not pure has the meaning of a back end that
/// lacks the feature.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const Capabilities& capabilities() const = 0;

  /// Live allocations and module variables carry over; the addresses of freed ones may now be used again.
  virtual void begin_case(const CaseSettings& settings) = 0;
  /// For the rest of the case, launches run only as many of their blocks as costs little.
  virtual void make_case_huge() {}
  /// Waits for all work, and makes the checks that need an idle device.
  virtual DeviceTime end_case() { return {}; }

  /// Starts an operation that follows the earlier ones of its queue, and `after`. None of those may be
  /// suspended. It may throw `LaunchRejected`.
  virtual OperationResult submit(Ticket ticket, const Request& request, std::span<const Ticket> after) = 0;
  /// Lets a suspended kernel run on. It gives nothing if the kernel had no reason to.
  virtual std::optional<OperationResult> resume(Ticket /*kernel*/, Resume /*when*/) { return std::nullopt; }
  /// Ends the first of some stuck kernels with a `hang` that names them all. The finding ends with
  /// `context`'s message and sites.
  virtual OperationResult report_deadlock(std::span<const Ticket> /*kernels*/, const Finding& /*context*/) {
    return {};
  }
  /// Forgets every suspended kernel.
  virtual void cancel_suspended() {}
  /// Whether operations that are not suspended have ended.
  virtual bool have_ended(std::span<const Ticket> /*tickets*/) { return true; }
  virtual void wait(std::span<const Ticket> /*tickets*/) {}
  virtual double seconds_between(const Timestamp& start, const Timestamp& end) = 0;

  /// Memory that nothing has written, aligned to 256 bytes at least. Holding sizes to the model is up to the
  /// caller.
  virtual DeviceAddress allocate(uint64_t size, AllocationOrigin origin) = 0;
  /// Managed memory of a driver's, or none if the caller is to supply it. Pass either to `map_host` next.
  virtual std::optional<DeviceAddress> allocate_managed(uint64_t /*size*/, bool /*attached_to_host*/) {
    return std::nullopt;
  }
  /// Lets kernels reach host memory at the host address `base`. The back end itself goes through `backing`,
  /// which may be a second mapping of the same bytes. Records of freed host memory that overlap it are
  /// dropped.
  virtual void map_host(DeviceAddress base, std::byte* backing, uint64_t size, AllocationOrigin origin) = 0;
  /// Addresses with no memory behind them, which `release` frees. The caller keeps `Allocation::mappings`.
  virtual DeviceAddress reserve(uint64_t size, uint64_t alignment, AllocationOrigin origin) = 0;
  /// Puts memory behind reserved addresses. It starts as a copy of the allocation at `contents`.
  virtual void map(const Mapping& mapping, DeviceAddress contents) = 0;
  /// Takes it away again, and first copies it to `contents` unless that is null. No work may be using it.
  virtual void unmap(const Mapping& mapping, DeviceAddress contents) = 0;
  /// Is told that the mapping's readers or writers have changed.
  virtual void protect(const Mapping& /*mapping*/) {}
  /// `base` must be that of a live allocation or host mapping.
  virtual void release(DeviceAddress base, std::vector<uintptr_t> host_addresses) = 0;
  /// Makes an allocation count as freed, but keeps its address for `restore`. It must still be released.
  virtual void discard(DeviceAddress /*base*/, const std::vector<uintptr_t>& /*host_addresses*/) {}
  /// Makes a discarded allocation live again, with nothing written.
  virtual void restore(DeviceAddress /*base*/) {}
  /// The allocation, live or freed, that a pointer came from. A device pointer finds it even from far outside
  /// its bounds; a host pointer only from inside. The result is valid until the next call that allocates.
  virtual Allocation* find(DeviceAddress address) = 0;
  /// Whether `address` can only be a device pointer, even if `find` knows nothing of it.
  virtual bool is_device_address(DeviceAddress address) const = 0;
  /// Bytes that count against the memory cap now.
  virtual uint64_t touched_bytes() const { return 0; }
  virtual SubAllocationTable* sub_allocations() { return nullptr; }

  // These are in no queue, and are complete when they return. Each range must lie within one live allocation
  // or host mapping.
  virtual void write(DeviceAddress to, std::span<const std::byte> from) = 0;
  virtual void read(std::span<std::byte> to, DeviceAddress from) = 0;
  /// Writes `period` again and again, the last time perhaps in part. On the emulator that costs no memory.
  virtual void write_repeating(DeviceAddress to, uint64_t size, std::span<const std::byte> period);
  /// Gives the parts of a range that something has written, in order.
  virtual std::vector<AddressRange> set_ranges(DeviceAddress from, uint64_t size) {
    return {{from, from + size}};
  }
  /// The offset from `from` of the first byte that nothing has written.
  virtual std::optional<uint64_t> first_unset(DeviceAddress /*from*/, uint64_t /*size*/) {
    return std::nullopt;
  }

  /// Gives an address in the allocation from which an unset byte was first copied, or else the byte's own.
  virtual DeviceAddress source_of_unset(DeviceAddress byte) { return byte; }

  /// Traces bytes of the host's back through the copies that brought them, if that can be done.
  virtual std::optional<LastStore> last_store(std::span<const std::byte> /*element*/) { return std::nullopt; }
  /// Hashes all that later work or the host could learn from the devices.
  virtual std::optional<uint64_t> hash_state() { return std::nullopt; }

  /// `wrapper` is the argument of `__cudaRegisterFatBinary`; it is not used after the call.
  virtual ModuleId load_module(const void* wrapper, int device) = 0;
  /// Does for a `__managed__` variable what `allocate_managed` does for an allocation.
  virtual std::optional<DeviceAddress> find_managed_variable(ModuleId /*module*/,
                                                             std::string_view /*symbol*/) {
    return std::nullopt;
  }
  /// Gives a `__managed__` variable its mapped host memory, and its initial value unless another device's
  /// module has. Call it before any other use of the module.
  virtual void bind_variable(ModuleId module, std::string_view symbol, DeviceAddress address,
                             bool is_first) = 0;
  /// Returns the module's variables to their initial values, as `cudaDeviceReset` does.
  virtual void reset_module(ModuleId module) = 0;
  virtual std::optional<DeviceAddress> find_variable(ModuleId module, std::string_view symbol) = 0;
  virtual std::optional<KernelId> find_kernel(ModuleId module, std::string_view symbol) = 0;
  virtual const KernelInfo& kernel_info(KernelId kernel) = 0;
  virtual std::vector<SourceFrame> access_stack(KernelId kernel, uint32_t site) = 0;
  /// Tries to fill in `KernelInfo::registers`, if blocks of that size may not have enough.
  virtual void count_registers(KernelId /*kernel*/, uint64_t /*threads*/) {}
  // Only machine code tells these.
  virtual std::optional<int> registers_of(KernelId /*kernel*/) { return std::nullopt; }
  virtual std::optional<int> blocks_per_multiprocessor(KernelId /*kernel*/, int /*threads*/,
                                                       uint64_t /*dynamic_shared_bytes*/) {
    return std::nullopt;
  }

  /// These write the 128 bytes of a `CUtensorMap`, as kernels on this back end read them.
  virtual void encode_tensor_map(const TensorMap& map, void* encoded) {
    std::memcpy(encoded, &map, sizeof map);
  }
  virtual void move_tensor_map(void* encoded, DeviceAddress to) { std::memcpy(encoded, &to, sizeof to); }

  /// False if the device does not take the value now.
  virtual bool set_limit(int device, Limit limit, uint64_t value) = 0;
  /// Lets the limits be set again, as `cudaDeviceReset` does.
  virtual void reset_limits(int device) = 0;
};

}  // namespace warpfuzz
