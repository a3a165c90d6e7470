#include "device/context.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "device/calling_thread.hpp"
#include "device/host_frames/symbolizer.hpp"
#include "device/stack_overflow.hpp"
#include "support/errors.hpp"

namespace warpfuzz::runtime {
namespace {

Options unconfigured_options() {
  Options options;
  options.backend.on_finding = [](const Finding& finding) {
    fmt::print(stderr, "warpfuzz: {}: {}\n", name_of(finding.kind), finding.message);
  };
  options.on_refusal = [](const std::string& message) {
    fmt::print(stderr, "warpfuzz: {}\n", message);
    std::fflush(nullptr);
    std::_Exit(2);
  };
  return options;
}

/// Never destroyed, since static destructors make CUDA calls.
struct Process {
  std::recursive_mutex mutex;
  Options options = unconfigured_options();
  bool configured = false;
  CaseSettings settings;
  uint64_t case_number = 0;
  /// It is given up when memory runs out, so that there is room to say so.
  std::unique_ptr<char[]> spare_memory{new char[size_t{1} << 20]};
  std::unique_ptr<Context> context;  ///< Made by the first call, so a process that makes none pays nothing.
};

Process& process() {
  static auto* const instance = new Process;
  return *instance;
}

Context& context() {
  Process& state = process();
  if (state.context == nullptr) {
    if (state.options.on_first_call) state.options.on_first_call();
    state.context = std::make_unique<Context>(state.options);
    state.context->device.begin_case(state.settings);
    for (const FatBinary* binary : registry().binaries_used_by_host()) state.context->modules.load(*binary);
  }
  return *state.context;
}

cudaError_t fail_case(cudaError_t error) {
  if (process().context != nullptr) process().context->device.fail(error);
  return error;
}

cudaError_t refuse(const std::string& message) {
  if (process().options.on_refusal) process().options.on_refusal(message);
  return fail_case(cudaErrorNotSupported);
}

cudaError_t run_body(std::string_view api, Body body) {
  const Options& options = process().options;
  const OwnStackUse stack_use;
  try {
    Context& current = context();
    current.api = api;
    current.stack = nullptr;
    body(current);
    return cudaSuccess;
  } catch (const ApiError& error) {
    return error.code;
  } catch (const Refusal& refusal) {
    return refuse(refusal.what());
  } catch (const MemoryCapExceeded&) {
    tally().over_memory_cap = true;
    if (options.on_memory_cap) options.on_memory_cap();
    return fail_case(cudaErrorMemoryAllocation);
  } catch (const gpu::DeviceLost& lost) {
    tally().device_failed = true;
    if (options.on_device_lost) options.on_device_lost();
    return fail_case(static_cast<cudaError_t>(lost.error));
  } catch (const std::bad_alloc&) {
    process().spare_memory = nullptr;
    return refuse("warpfuzz itself has run out of memory; raise the limit, as with 'ulimit -v', or use less");
  } catch (const std::system_error& error) {
    process().spare_memory = nullptr;
    return refuse(fmt::format("the system has refused warpfuzz a resource: {}", error.what()));
  }
}

gpu::DeviceTime finish_gpu_work() {
  gpu::DeviceTime time;
  if (process().context == nullptr || process().context->device.gpu() == nullptr) return time;
  run_body("the end", [&](Context& current) { time = current.device.gpu()->end_case(); });
  return time;
}

}  // namespace

CallingThread& calling_thread() {
  static thread_local constinit CallingThread instance;
  return instance;
}

std::recursive_mutex& runtime_mutex() { return process().mutex; }

void destroy_at_thread_exit(cudaStream_t stream) {
  struct Owner {
    cudaStream_t stream = nullptr;
    ~Owner() {
      const std::lock_guard lock(runtime_mutex());
      Context* current = process().context.get();
      if (current != nullptr && current->streams.find(stream) != nullptr) current->streams.destroy(stream);
    }
  };
  static thread_local Owner owner;
  owner.stream = stream;
}

cudaError_t query_call(std::string_view api, Body body) {
  const std::lock_guard lock(runtime_mutex());
  CallingThread& thread = calling_thread();
  const cudaError_t error = thread.in_host_function ? cudaErrorNotPermitted : run_body(api, body);
  if (error != cudaSuccess && !thread.in_host_function) {
    thread.last_error = error;
    thread.last_error_case = process().case_number;
  }
  return error;
}

cudaError_t device_call(std::string_view api, Body body) {
  return query_call(api, [body](Context& current) {
    if (current.device.sticky_error() != cudaSuccess) {
      // A caller that sees the error may free what its host functions use.
      current.streams.host_functions().finish_all(HostFunctions::Patience::Limited);
      throw ApiError{current.device.sticky_error()};
    }
    body(current);
  });
}

cudaError_t cleanup_call(std::string_view api, Body body) {
  return query_call(api, [body](Context& current) {
    try {
      body(current);
    } catch (const ApiError&) {
      if (current.device.sticky_error() == cudaSuccess) throw;
    }
    require(current.device.sticky_error() == cudaSuccess, current.device.sticky_error());
  });
}

cudaError_t refuse_call(std::string_view api) {
  return query_call(api, [api](Context& current) {
    Finding where{.sites = {current.call().site("call")}};
    resolve_host_frames(where);
    const SourceFrame* caller = blamed_frame(where.sites.front());
    std::string place = caller == nullptr ? "" : " in " + caller->function;
    if (caller != nullptr && caller->line != 0) place += fmt::format(" at {}:{}", caller->file, caller->line);
    throw Refusal(fmt::format("the program calls {}{}, which warpfuzz does not implement", api, place));
  });
}

cudaError_t last_error(bool clear) {
  const std::lock_guard lock(runtime_mutex());
  CallingThread& thread = calling_thread();
  const cudaError_t error = thread.last_error_case == process().case_number ? thread.last_error : cudaSuccess;
  if (clear) thread.last_error = cudaSuccess;
  return error;
}

FaultVerdict judge_fault(const HostFault& fault) {
  const std::lock_guard lock(runtime_mutex());
  Context* current = process().context.get();
  if (current == nullptr) return FaultVerdict::Foreign;
  if (fault.stack.empty()) return current->device.judge(fault);
  // A signal stack may be too small for reading debug information. This thread holds the lock for the other.
  FaultVerdict verdict = FaultVerdict::Foreign;
  std::thread([&] { verdict = current->device.judge(fault); }).join();
  return verdict;
}

void close_after_step(uintptr_t address) {
  const std::lock_guard lock(runtime_mutex());
  if (process().context != nullptr) process().context->device.close_after_step(address);
}

void unload(FatBinary& binary) {
  // It takes no lock, since `exit` may come while another thread is in a long kernel.
  if (const auto& tell = process().options.on_unload) tell(binary);
  binary.unloaded = true;
}

void configure(Options options) {
  const std::lock_guard lock(runtime_mutex());
  Process& state = process();
  if (!state.configured && state.context != nullptr &&
      !(state.context->device.memory().empty() && state.context->streams.empty())) {
    throw Refusal(
        "CUDA memory, streams or events were created before main, when no device model had been chosen; "
        "create them on first use instead");
  }
  state.context = nullptr;
  state.options = std::move(options);
  state.configured = true;
  begin_case({});
  if (!registry().binaries_used_by_host().empty()) context();
}

const DeviceModel& configured_model() { return process().options.backend.model; }

void refuse_and_exit(const std::string& message) {
  refuse(message);
  std::_Exit(2);
}

void begin_case(const CaseSettings& settings) {
  const std::lock_guard lock(runtime_mutex());
  Process& state = process();
  state.settings = settings;
  ++state.case_number;
  tally().clear();
  if (state.context == nullptr) return;
  state.context->streams.begin_case();
  run_body("the start", [&](Context& current) { current.device.begin_case(settings); });
}

CaseSummary case_summary() {
  const Tally& now = tally();
  return {now.launches,
          now.warp_instructions,
          now.touched_bytes,
          now.device_failed,
          now.over_memory_cap,
          now.abandoned_a_launch,
          now.poison == Poison::Escaped};
}

CaseSummary end_case() {
  const std::lock_guard lock(runtime_mutex());
  const gpu::DeviceTime device_time = finish_gpu_work();
  if (Context* current = process().context.get()) {
    static const auto* const kEnd = new Call{"the end", std::make_shared<const CallStack>()};
    // A host function that calls `exit` would wait for itself.
    if (!calling_thread().in_host_function)
      run_body(kEnd->api, [](Context& ending) { ending.streams.synchronize_all(*kEnd); });
    if (current->device.sticky_error() == cudaSuccess) current->device.memory().report_leaks();
    tally().touched_bytes = current->device.backend().touched_bytes();
  }
  CaseSummary summary = case_summary();
  summary.device_time = device_time;
  return summary;
}

gpu::Gpu* open_gpu() {
  const std::lock_guard lock(runtime_mutex());
  gpu::Gpu* gpu = nullptr;
  if (process().options.gpu) run_body("the start", [&](Context& current) { gpu = current.device.gpu(); });
  return gpu;
}

void sweep_gpu() {
  const std::lock_guard lock(runtime_mutex());
  finish_gpu_work();
}

std::string last_kernel() {
  const std::lock_guard lock(runtime_mutex());
  Context* current = process().context.get();
  const std::optional<KernelId> kernel = current == nullptr ? std::nullopt : current->device.last_kernel();
  return kernel ? current->device.backend().kernel_info(*kernel).name : "";
}

std::optional<LaunchShape> last_launch_shape() {
  const std::lock_guard lock(runtime_mutex());
  Context* current = process().context.get();
  if (current == nullptr || !current->device.last_kernel()) return std::nullopt;
  return current->device.last_shape();
}

void name_allocation(const void* device_pointer, std::string_view name) {
  const std::lock_guard lock(runtime_mutex());
  if (Allocation* allocation = context().device.backend().find(address_of(device_pointer)))
    allocation->origin.name = name;
}

std::optional<uint64_t> first_unset(const void* device_pointer, uint64_t size) {
  const std::lock_guard lock(runtime_mutex());
  Device& device = context().device;
  const DeviceAddress begin = address_of(device_pointer);
  if (size == 0 || device.memory().space_of(begin) != Space::Device) return std::nullopt;
  const Allocation& allocation = *device.backend().find(begin);
  return device.backend().first_unset(begin, std::min(size, allocation.base + allocation.size - begin));
}

}  // namespace warpfuzz::runtime
