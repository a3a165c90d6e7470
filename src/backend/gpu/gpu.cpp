#include "backend/gpu/gpu.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "backend/gpu/card.hpp"
#include "backend/gpu/device_timer.hpp"
#include "backend/gpu/guarded_memory.hpp"
#include "backend/gpu/launches.hpp"
#include "backend/gpu/modules.hpp"
#include "backend/gpu/reservations.hpp"
#include "backend/gpu/transfers.hpp"
#include "backend/gpu/watchdog.hpp"

namespace warpfuzz::gpu {
namespace {

/// An error that a kernel causes and that ends the context. The runtime's codes have the same numbers.
struct Fault {
  CUresult result;
  FindingKind kind;
  std::string_view message;
};

constexpr auto kFaults = std::to_array<Fault>({
    {CUDA_ERROR_ILLEGAL_ADDRESS, FindingKind::IllegalAddress, "the kernel accessed an illegal address"},
    {CUDA_ERROR_INVALID_ADDRESS_SPACE, FindingKind::IllegalAddress,
     "the kernel accessed an address in the wrong space"},
    {CUDA_ERROR_HARDWARE_STACK_ERROR, FindingKind::IllegalAddress,
     "the kernel overran or corrupted its stack"},
    {CUDA_ERROR_INVALID_PC, FindingKind::IllegalAddress, "the kernel jumped to an illegal address"},
    {CUDA_ERROR_MISALIGNED_ADDRESS, FindingKind::Misaligned, "the kernel accessed a misaligned address"},
    {CUDA_ERROR_ASSERT, FindingKind::DeviceAssert, "an assertion failed in the kernel"},
    {CUDA_ERROR_ILLEGAL_INSTRUCTION, FindingKind::DeviceAssert,
     "the kernel trapped, or ran an instruction illegally"},
    {CUDA_ERROR_LAUNCH_FAILED, FindingKind::DeviceAssert, "the kernel trapped, or failed in some other way"},
    {CUDA_ERROR_LAUNCH_TIMEOUT, FindingKind::Hang, "the kernel ran until the driver's own watchdog ended it"},
});

bool rejects_launch(CUresult result) {
  return result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
         result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
}

class RealGpu final : public Backend {
 public:
  RealGpu(BackendOptions backend, Options options)
      : backend_(std::move(backend)),
        options_(std::move(options)),
        card_(options_.settings.ordinal),
        capabilities_{.capacity = card_.open(), .runs_unattended = true},
        pool_(card_, capabilities_.capacity),
        memory_(pool_, sweeper_, queues_, capabilities_.capacity, options_.settings.alignment,
                [this](Finding finding) { report_damage(std::move(finding)); }),
        modules_(card_.model().architecture(), options_.settings.machine_code, backend_.coverage),
        watchdog_(queues_, options_.settings.kernel_timeout, options_.on_hang) {
    capabilities_.model = card_.model();
    capabilities_.attributes = card_.attributes();
  }

  const Capabilities& capabilities() const override { return capabilities_; }

  void begin_case(const CaseSettings& settings) override {
    kernels_of_case_.clear();
    timer_.set_on(settings.is_described);
    if (!lost_)
      on_card([&] { memory_.begin_case(settings.schedule_seed % 2 == 0 ? Side::End : Side::Start); });
  }
  DeviceTime end_case() override {
    return on_card([&] {
      queues_.drain();
      modules_.collect_counts(sweeper_);
      memory_.sweep_all();
      modules_.add_counts();
      return timer_.take();
    });
  }

  OperationResult submit(Ticket ticket, const Request& request, std::span<const Ticket> after) override {
    return on_card([&] {
      queues_.enter(ticket, after);
      return std::visit([this](const auto& what) { return this->start(what); }, request);
    });
  }
  bool have_ended(std::span<const Ticket> tickets) override {
    return on_card([&] { return queues_.have_ended(tickets); });
  }
  void wait(std::span<const Ticket> tickets) override {
    on_card([&] { queues_.wait(tickets); });
  }
  double seconds_between(const Timestamp& start, const Timestamp& end) override {
    return on_card([&] { return gpu::seconds_between(start.event, end.event); });
  }

  DeviceAddress allocate(uint64_t size, AllocationOrigin origin) override {
    return on_card([&] { return memory_.allocate(size, std::move(origin)); });
  }
  std::optional<DeviceAddress> allocate_managed(uint64_t size, bool attached_to_host) override {
    require_managed_memory("cudaMallocManaged");
    CUdeviceptr base = 0;
    on_card([&] {
      driver().cuMemAllocManaged(&base, size, attached_to_host ? CU_MEM_ATTACH_HOST : CU_MEM_ATTACH_GLOBAL);
    });
    return base;
  }
  void map_host(DeviceAddress base, std::byte* /*backing*/, uint64_t size, AllocationOrigin origin) override {
    if (origin.kind == MemoryKind::Pinned) pin(base, size);
    host_.erase(host_.lower_bound(base), host_.lower_bound(base + size));
    host_[base] = {base, size, std::move(origin)};
  }
  DeviceAddress reserve(uint64_t size, uint64_t alignment, AllocationOrigin origin) override {
    return on_card([&] { return reservations_.reserve(size, alignment, std::move(origin)); });
  }
  void map(const Mapping& mapping, DeviceAddress contents) override {
    on_card([&] { reservations_.map(mapping); });
    copy_at_once({{mapping.base}, {contents}, {mapping.size}});
    protect(mapping);
  }
  void unmap(const Mapping& mapping, DeviceAddress contents) override {
    if (lost_) return;
    on_card([&] {
      queues_.drain();
      if (contents != 0) {
        reservations_.protect(mapping, true, true);
        copy_at_once({{contents}, {mapping.base}, {mapping.size}});
      }
      driver().cuMemUnmap(mapping.base, mapping.size);
    });
  }
  void protect(const Mapping& mapping) override {
    on_card([&] { reservations_.protect(mapping, mapping.readers != 0, mapping.writers != 0); });
  }
  void release(DeviceAddress base, std::vector<uintptr_t> host_addresses) override {
    try {
      on_card([&] { release_anywhere(base, std::move(host_addresses)); });
    } catch (const DeviceLost&) {
      // Destructors free memory. The next call tells.
      return;
    }
  }
  Allocation* find(DeviceAddress address) override {
    if (Allocation* allocation = find_on_device(address)) return allocation;
    const auto after = host_.upper_bound(address);
    Allocation* host = after == host_.begin() ? nullptr : &std::prev(after)->second;
    return host != nullptr && address - host->base < host->size ? host : nullptr;
  }
  bool is_device_address(DeviceAddress address) const override {
    return const_cast<RealGpu*>(this)->find_on_device(address) != nullptr;
  }

  void write(DeviceAddress to, std::span<const std::byte> from) override {
    copy_at_once({{to}, {device_pointer(from.data())}, {from.size()}});
  }
  void read(std::span<std::byte> to, DeviceAddress from) override {
    copy_at_once({{device_pointer(to.data())}, {from}, {to.size()}});
  }

  ModuleId load_module(const void* wrapper, int /*device*/) override {
    return on_card([&] { return modules_.load(wrapper); });
  }
  std::optional<DeviceAddress> find_managed_variable(ModuleId module, std::string_view symbol) override {
    require_managed_memory(fmt::format("the __managed__ variable '{}'", demangle(std::string(symbol))));
    const std::optional<DeviceAddress> address = find_variable(module, symbol);
    if (!address) throw Refusal(fmt::format("the GPU's module has no variable {}", symbol));
    return address;
  }
  void bind_variable(ModuleId module, std::string_view /*symbol*/, DeviceAddress /*address*/,
                     bool /*is_first*/) override {
    modules_.keep(module);
  }
  void reset_module(ModuleId module) override {
    if (!lost_) on_card([&] { modules_.reset(module); });
  }
  std::optional<DeviceAddress> find_variable(ModuleId module, std::string_view symbol) override {
    return on_card([&] { return modules_.find_variable(module, symbol); });
  }
  std::optional<KernelId> find_kernel(ModuleId module, std::string_view symbol) override {
    return on_card([&] { return modules_.find_kernel(module, symbol); });
  }
  const KernelInfo& kernel_info(KernelId kernel) override { return modules_.info(kernel); }
  std::vector<SourceFrame> access_stack(KernelId kernel, uint32_t /*site*/) override {
    return {modules_.info(kernel).location};
  }
  std::optional<int> registers_of(KernelId kernel) override {
    int count = 0;
    on_card([&] {
      driver().cuFuncGetAttribute(&count, CU_FUNC_ATTRIBUTE_NUM_REGS, modules_.function(kernel, 0));
    });
    return count;
  }
  std::optional<int> blocks_per_multiprocessor(KernelId kernel, int threads,
                                               uint64_t dynamic_shared_bytes) override {
    int blocks = 0;
    on_card([&] {
      driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
          &blocks, modules_.function(kernel, dynamic_shared_bytes), threads, dynamic_shared_bytes);
    });
    return blocks;
  }

  void encode_tensor_map(const TensorMap& map, void* encoded) override {
    on_card([&] { encode_for_card(map, static_cast<CUtensorMap*>(encoded)); });
  }
  void move_tensor_map(void* encoded, DeviceAddress to) override {
    on_card([&] {
      driver().cuTensorMapReplaceAddress(static_cast<CUtensorMap*>(encoded), reinterpret_cast<void*>(to));
    });
  }

  /// The driver refuses some limits after a launch even if they stay as they are, and each case may set them.
  bool set_limit(int /*device*/, Limit limit, uint64_t value) override {
    if (lost_ || (limits_.contains(limit) && limits_[limit] == value)) return true;
    const auto set = [&] { return driver().cuCtxSetLimit.attempt(static_cast<CUlimit>(limit), value); };
    if (on_card(set) != CUDA_SUCCESS) return false;
    limits_[limit] = value;
    return true;
  }

  /// The context outlives a reset, so a heap that has been used keeps its size.
  void reset_limits(int device) override { set_limit(device, Limit::MallocHeapSize, uint64_t{8} << 20); }

 private:
  /// `copy_at_once` uses this queue. The core's queues start at 1.
  static constexpr uint64_t kOwnQueue = 0;

  struct Waiting {
    explicit Waiting(const Options& of) : options(of) { tell(true); }
    Waiting(const Waiting&) = delete;
    Waiting& operator=(const Waiting&) = delete;
    ~Waiting() { tell(false); }
    void tell(bool waiting) const {
      if (options.on_wait) options.on_wait(waiting);
    }
    const Options& options;
  };

  /// Every use of the driver goes through here, since any call may be the one that tells of a kernel's fault.
  template <class Work>
  std::invoke_result_t<Work> on_card(const Work& work) {
    if (lost_) throw DeviceLost{*lost_};
    const Waiting waiting(options_);
    try {
      card_.make_current();
      return work();
    } catch (const DriverError& error) {
      explain(error);
      throw;
    }
  }

  /// Throws what the error stands for, if that is more than a refusal.
  void explain(const DriverError& error) {
    if (error.result() == CUDA_ERROR_OUT_OF_MEMORY) throw MemoryCapExceeded(error.what());
    const auto* fault = std::ranges::find(kFaults, error.result(), &Fault::result);
    // The driver shuts down at exit, maybe before the program's last destructor.
    if (fault == kFaults.end() && error.result() != CUDA_ERROR_DEINITIALIZED) return;
    lost_ = error.result();
    watchdog_.set_timeout(std::numeric_limits<double>::infinity());
    if (fault != kFaults.end()) report_fault(*fault);
    throw DeviceLost{*lost_};
  }

  void report_fault(const Fault& fault) {
    std::vector<Launched> suspects = queues_.running();
    if (suspects.empty() && queues_.last_launch()) suspects.push_back(*queues_.last_launch());
    report(blame(suspects, fault.kind, std::string(fault.message)));
  }

  void report_damage(Finding finding) {
    if (!kernels_of_case_.empty()) finding.kernel = modules_.info(kernels_of_case_.back()).name;
    if (kernels_of_case_.size() > 1)
      finding.message +=
          fmt::format("\nit may be any of {} kernels; the last is named", kernels_of_case_.size());
    report(std::move(finding));
  }

  void report(Finding finding) const {
    if (backend_.checks.has(finding.kind) && backend_.on_finding) backend_.on_finding(std::move(finding));
  }

  Allocation* find_on_device(DeviceAddress address) {
    if (Allocation* reserved = reservations_.find(address)) return reserved;
    Allocation* allocation = memory_.find(address);
    return allocation != nullptr ? allocation : modules_.variable_at(address);
  }

  void pin(DeviceAddress base, uint64_t size) {
    if (card_.attributes()[CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM] == 0)
      throw Refusal("the program uses pinned memory, which this GPU cannot reach at the host's address");
    on_card([&] {
      driver().cuMemHostRegister(reinterpret_cast<void*>(base), size, CU_MEMHOSTREGISTER_DEVICEMAP);
    });
  }

  /// Of host memory, only pinned stays on record, since only its addresses stay out of use.
  void release_anywhere(DeviceAddress base, std::vector<uintptr_t> host_addresses) {
    if (reservations_.find(base) != nullptr) return reservations_.free(base);
    const auto host = host_.find(base);
    if (host == host_.end() || host->second.freed) return memory_.release(base, std::move(host_addresses));
    if (host->second.origin.kind == MemoryKind::Managed) {
      host_.erase(host);
      return driver().cuMemFree(base);
    }
    host->second.freed = true;
    host->second.freed_at = std::move(host_addresses);
    driver().cuMemHostUnregister(reinterpret_cast<void*>(base));
  }

  void require_managed_memory(std::string_view what) const {
    if (options_.settings.managed_memory) return;
    throw Refusal(fmt::format("the program uses {}, which --no-managed-memory rules out", what));
  }

  void copy_at_once(const CopyRequest& copy) {
    on_card([&] {
      queues_.drain();
      queues_.enter({kOwnQueue, 1}, {});
      start_transfer(queues_.stream(), copy);
      queues_.drain();
    });
  }

  OperationResult start(const CopyRequest& copy) {
    // The driver has read pageable memory by the time the call returns.
    CUstream stream = queues_.stream(copy.to.host == nullptr && copy.from.is_pageable);
    timer_.time(DeviceTimer::Work::Copy, stream, [&] { start_transfer(stream, copy); });
    return {};
  }
  OperationResult start(const FillRequest& fill) {
    CUstream stream = queues_.stream();
    timer_.time(DeviceTimer::Work::Copy, stream, [&] { start_transfer(stream, fill); });
    return {};
  }
  OperationResult start(const TimestampRequest& /*request*/) { return {.time = {.event = queues_.stamp()}}; }
  OperationResult start(const LaunchRequest& request) {
    if (options_.timeout_factor)
      watchdog_.set_timeout(options_.settings.kernel_timeout * options_.timeout_factor());
    CUfunction function = modules_.function(request.kernel, request.shape.dynamic_shared_bytes);
    memory_.before_launch(request.parameters);
    timer_.time(DeviceTimer::Work::Kernel, queues_.stream(), [&] { start_kernel(function, request); });
    queues_.launched(modules_.info(request.kernel), request.shape);
    modules_.count_launch(request.kernel);
    std::erase(kernels_of_case_, request.kernel);
    kernels_of_case_.push_back(request.kernel);
    return {};
  }

  void start_kernel(CUfunction function, const LaunchRequest& request) {
    arguments_.clear();
    for (const KernelParameter& parameter : modules_.info(request.kernel).parameters)
      arguments_.push_back(const_cast<std::byte*>(&request.parameters[parameter.offset]));
    const CUresult result = launch_kernel(function, request, modules_.info(request.kernel).clusters,
                                          queues_.stream(), arguments_.data());
    if (rejects_launch(result))
      throw LaunchRejected{result, "the GPU refuses the launch: " + describe_error(result)};
    if (result != CUDA_SUCCESS) throw DriverError("a launch", result);
  }

  BackendOptions backend_;
  Options options_;
  Card card_;
  Capabilities capabilities_;
  RegionPool pool_;
  Sweeper sweeper_;
  Queues queues_;
  GuardedMemory memory_;
  Modules modules_;
  DeviceTimer timer_;
  Reservations reservations_{card_.handle()};
  std::map<DeviceAddress, Allocation> host_;
  std::map<Limit, uint64_t> limits_;
  std::vector<KernelId> kernels_of_case_;  ///< Each is listed once, and the latest is last.
  std::vector<void*> arguments_;
  std::optional<int> lost_;
  Watchdog watchdog_;
};

}  // namespace

std::unique_ptr<Backend> make_gpu(BackendOptions backend, Options options) {
  if (backend.devices != 1) throw Refusal("only the emulator models several devices; a GPU is one card");
  load_driver(options.driver_file);
  return std::make_unique<RealGpu>(std::move(backend), std::move(options));
}

}  // namespace warpfuzz::gpu
