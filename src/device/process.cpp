// The one context of a process: how calls enter it, and how a harness steers it.
#include "device/context.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <thread>

#include <algorithm>
#include "device/calling_thread.hpp"
#include "device/checks/syscall_trap.hpp"
#include "device/host_frames/symbolizer.hpp"
#include "device/stack_overflow.hpp"
#include "support/errors.hpp"

namespace warpfuzz::device {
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

/// It is never destroyed, since static destructors make CUDA calls.
struct Process {
  std::recursive_mutex mutex;
  Options options = unconfigured_options();
  bool configured = false;
  bool is_driver_initialized = false;
  CaseSettings settings;
  uint64_t case_number = 0;
  /// It is given up when memory runs out, so that there is room to say so.
  std::unique_ptr<char[]> spare_memory{new char[size_t{1} << 20]};
  std::unique_ptr<Context> context;  ///< The first call makes it, so a process that makes none pays nothing.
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
    state.context->platform.begin_case(state.settings);
    for (const FatBinary* binary : registry().binaries_used_by_host())
      state.context->modules.load(*binary, 0);
  }
  return *state.context;
}

Error fail_case(Error error) {
  if (process().context != nullptr) process().context->platform.fail(error);
  return error;
}

Error refuse(const std::string& message) {
  if (process().options.on_refusal) process().options.on_refusal(message);
  return fail_case(Error::NotSupported);
}

/// Turns what the work throws into an error code.
template <class Function>
Error error_of(const Function& work) {
  const Options& options = process().options;
  const OwnStackUse stack_use;
  try {
    work();
    return Error::Success;
  } catch (const ApiError& error) {
    return error.code;
  } catch (const Refusal& refusal) {
    return refuse(refusal.what());
  } catch (const MemoryCapExceeded&) {
    tally().over_memory_cap = true;
    if (options.on_memory_cap) options.on_memory_cap();
    return fail_case(Error::MemoryAllocation);
  } catch (const DeviceLost& lost) {
    tally().device_failed = true;
    if (options.on_device_lost) options.on_device_lost();
    return fail_case(static_cast<Error>(lost.error));
  } catch (const std::bad_alloc&) {
    process().spare_memory = nullptr;
    return refuse("warpfuzz itself has run out of memory; raise the limit, as with 'ulimit -v', or use less");
  } catch (const std::system_error& error) {
    process().spare_memory = nullptr;
    return refuse(fmt::format("the system has refused warpfuzz a resource: {}", error.what()));
  }
}

Error run_body(std::string_view api, Body body) {
  const UntrappedScope untrapped;
  return error_of([&] {
    Context& current = context();
    current.api = api;
    current.stack = nullptr;
    body(current);
  });
}

/// A script's frameworks make many calls in destructors, where an error would end the interpreter. So they
/// hear of a fault only from a call that starts work or waits for it, as they might on a card.
bool tells_script_of_faults(std::string_view api, AfterFault after_fault) {
  constexpr std::array<std::string_view, 4> kWords = {"Synchronize", "Query", "Memcpy", "Memset"};
  return after_fault == AfterFault::FailsLater || !api.starts_with("cu") ||
         std::ranges::any_of(kWords,
                             [&](std::string_view word) { return api.find(word) != std::string_view::npos; });
}

void run_unless_failed(Context& current, AfterFault after_fault, Body body) {
  const Platform& platform = current.platform;
  const bool had_failed = platform.has_failed();
  if (had_failed && hosts_script() && !tells_script_of_faults(current.api, after_fault)) return body(current);
  try {
    if (!had_failed || after_fault == AfterFault::WorksAndFails) body(current);
  } catch (const ApiError&) {
    if (!platform.has_failed()) throw;
  }
  if (!platform.has_failed() || (after_fault == AfterFault::FailsLater && !had_failed)) return;
  // A caller that sees the error may free what its host functions use.
  current.streams.dispatcher().wait_out_host_functions();
  throw ApiError{platform.sticky_error()};
}

/// Gives the context only while the host may be launching in an endless loop.
Context* looping_context() {
  Context* current = process().context.get();
  return current != nullptr && current->platform.host_loops().is_suspicious() ? current : nullptr;
}

DeviceTime finish_backend_work() {
  DeviceTime time;
  if (process().context != nullptr)
    run_body("the end", [&](Context& current) { time = current.platform.backend().end_case(); });
  return time;
}

/// A host function that calls `exit` would wait for itself.
void wait_for_all_work(std::string_view when) {
  static const auto* const kNoStack = new std::shared_ptr(std::make_shared<const CallStack>());
  if (calling_thread().in_host_function) return;
  run_body(when,
           [&](Context& current) { current.streams.synchronize_devices(kEveryDevice, {when, *kNoStack}); });
}

}  // namespace

CallingThread& calling_thread() {
  static thread_local constinit CallingThread instance;
  return instance;
}

std::recursive_mutex& core_mutex() { return process().mutex; }

void destroy_own_streams_at_exit() {
  struct Owner {
    ~Owner() {
      const std::lock_guard lock(core_mutex());
      Context* current = process().context.get();
      for (StreamHandle stream : calling_thread().own_streams) {
        if (current != nullptr && stream != nullptr && current->streams.find(stream, 0) != nullptr)
          current->streams.destroy(stream);
      }
    }
  };
  static thread_local const Owner owner;
}

Error enter_core(std::string_view api, AfterFault after_fault, Body body) {
  const std::lock_guard lock(core_mutex());
  CallingThread& thread = calling_thread();
  if (thread.in_host_function) return Error::NotPermitted;
  const bool is_driver_call = thread.in_driver_call();
  if (is_driver_call && !process().is_driver_initialized) return Error::InitializationError;
  process().is_driver_initialized = true;
  if (Context* current = looping_context()) {
    const UntrappedScope untrapped;
    error_of([&] { current->platform.check_host_loop(); });
  }
  const Error error = run_body(is_driver_call ? thread.driver_call.function : api, [&](Context& current) {
    if (thread.driver_call.needs_context) current.driver_contexts.current();
    if (after_fault == AfterFault::Works) return body(current);
    if (!is_driver_call) current.driver_contexts.start_for_runtime(current.device());
    run_unless_failed(current, after_fault, body);
  });
  if (error != Error::Success && error != Error::NotReady && !is_driver_call) {
    thread.last_error = error;
    thread.last_error_case = process().case_number;
  }
  if (Context* current = looping_context(); current != nullptr && current->streams.dispatcher().is_idle())
    current->platform.host_loops().on_call_ended();
  return error;
}

void run_guarded(const std::function<void()>& work) { error_of(work); }

Error refuse_unimplemented(std::string_view api) {
  initialize_driver();
  return enter_core(api, AfterFault::Works, [api](Context& current) {
    Finding where{.sites = {current.call().site("call")}};
    resolve_host_frames(where);
    const SourceFrame* caller = blamed_frame(where.sites.front());
    std::string place = caller == nullptr ? "" : " in " + caller->function;
    if (caller != nullptr && caller->line != 0) place += fmt::format(" at {}:{}", caller->file, caller->line);
    // `api` may go on after the function's name, and the program may have called the driver's twin of that.
    const std::string_view function = current.api.substr(0, current.api.find(' '));
    const std::string_view detail = api.substr(std::min(api.find(' '), api.size()));
    throw Refusal(
        fmt::format("the program calls {}{}{}, which warpfuzz does not implement", function, detail, place));
  });
}

Error last_error(bool clear) {
  const std::lock_guard lock(core_mutex());
  CallingThread& thread = calling_thread();
  const Error error = thread.last_error_case == process().case_number ? thread.last_error : Error::Success;
  if (clear) thread.last_error = Error::Success;
  return error;
}

void initialize_driver() {
  const std::lock_guard lock(core_mutex());
  process().is_driver_initialized = true;
}

FaultVerdict judge_fault(const HostFault& fault) {
  const std::lock_guard lock(core_mutex());
  Context* current = process().context.get();
  if (current == nullptr) return FaultVerdict::Foreign;
  if (fault.stack.empty()) return current->platform.checkers().judge(fault);
  // A signal stack may be too small for reading debug information. This thread holds the lock for the other.
  FaultVerdict verdict = FaultVerdict::Foreign;
  std::thread([&] {
    set_own_thread(HostThread::calling(), true);
    verdict = current->platform.checkers().judge(fault);
  }).join();
  return verdict;
}

void close_after_step(uintptr_t address) {
  const std::lock_guard lock(core_mutex());
  if (process().context != nullptr) process().context->platform.checkers().close_after_step(address);
}

void open_shared_pages() {
  if (!is_trapping()) return;
  const std::lock_guard lock(core_mutex());
  if (process().context != nullptr) process().context->platform.checkers().open_shared_pages();
}

void announce_unload(const FatBinary& binary) {
  // It takes no lock, since `exit` may come while another thread is in a long kernel.
  if (const auto& tell = process().options.on_unload) tell(binary);
}

void unload(FatBinary& binary) {
  announce_unload(binary);
  binary.unloaded = true;
}

void configure(Options options) {
  const std::lock_guard lock(core_mutex());
  Process& state = process();
  if (!state.configured && state.context != nullptr &&
      !(state.context->platform.memory().empty() && state.context->streams.empty())) {
    throw Refusal(
        "CUDA memory, streams or events were created before main, when no device model had been chosen; "
        "create them on first use instead");
  }
  const UntrappedScope untrapped;
  if (state.context != nullptr) state.context->streams.dispatcher().shut_down();
  state.context = nullptr;
  calling_thread().device = 0;
  calling_thread().context_count = 0;
  state.options = std::move(options);
  state.configured = true;
  begin_case({});
  if (!registry().binaries_used_by_host().empty()) context();
}

const DeviceModel& configured_model() { return process().options.backend.model; }
int configured_devices() { return process().options.backend.devices; }

void refuse_and_exit(const std::string& message) {
  refuse(message);
  std::_Exit(2);
}

void begin_case(const CaseSettings& settings) {
  const std::lock_guard lock(core_mutex());
  Process& state = process();
  // Tasks that are left over belong to the last case.
  if (state.context != nullptr && !state.context->streams.dispatcher().is_idle())
    wait_for_all_work("the start");
  state.settings = settings;
  ++state.case_number;
  tally().clear();
  if (state.context == nullptr) return;
  state.context->streams.captures().abandon_all();
  run_body("the start", [&](Context& current) { current.platform.begin_case(settings); });
}

CaseSummary case_summary() {
  const Tally& now = tally();
  return {now.launches,
          now.warp_instructions,
          now.touched_bytes,
          now.device_failed,
          now.over_memory_cap,
          now.abandoned_a_launch,
          now.poison == Poison::Escaped,
          now.sampling.get()};
}

CaseSummary end_case() {
  const std::lock_guard lock(core_mutex());
  const UntrappedScope untrapped;
  Context* current = process().context.get();
  if (current != nullptr && !current->streams.dispatcher().is_idle()) wait_for_all_work("the end");
  const DeviceTime device_time = finish_backend_work();
  if (current != nullptr) {
    wait_for_all_work("the end");
    if (!current->platform.has_failed()) current->platform.memory().report_leaks();
    tally().touched_bytes = current->platform.backend().touched_bytes();
  }
  CaseSummary summary = case_summary();
  summary.device_time = device_time;
  return summary;
}

const Capabilities* open_backend() {
  const std::lock_guard lock(core_mutex());
  const Capabilities* capabilities = nullptr;
  run_body("the start", [&](Context& current) { capabilities = &current.platform.capabilities(); });
  return capabilities;
}

void sweep_gpu() {
  const std::lock_guard lock(core_mutex());
  finish_backend_work();
}

void prepare_kernel(std::string_view name) {
  const std::lock_guard lock(core_mutex());
  run_body("the start", [&](Context& current) {
    for (const FatBinary* binary : registry().binaries()) {
      for (const char* symbol : binary->kernels) {
        if (demangle(symbol) == name)
          current.platform.backend().find_kernel(current.modules.load(*binary, 0), symbol);
      }
    }
  });
}

std::string last_kernel() {
  const std::lock_guard lock(core_mutex());
  Context* current = process().context.get();
  const std::optional<KernelId> kernel = current == nullptr ? std::nullopt : current->platform.last_kernel();
  return kernel ? current->platform.backend().kernel_info(*kernel).name : "";
}

std::optional<LaunchShape> last_launch_shape() {
  const std::lock_guard lock(core_mutex());
  Context* current = process().context.get();
  if (current == nullptr || !current->platform.last_kernel()) return std::nullopt;
  return current->platform.last_shape();
}

void add_last_store(std::span<const std::byte> element, Finding& finding) {
  const std::lock_guard lock(core_mutex());
  Context* current = process().context.get();
  const std::optional<LastStore> store =
      current == nullptr ? std::nullopt : current->platform.backend().last_store(element);
  if (!store) return;
  if (!store->site) {
    finding.message += "\nno kernel has stored that element since the host last wrote it";
    return;
  }
  finding.sites.push_back(*store->site);
  finding.kernel = store->kernel;
  finding.launch = store->shape;
}

void name_allocation(const void* device_pointer, std::string_view name) {
  const std::lock_guard lock(core_mutex());
  if (Allocation* allocation = context().platform.backend().find(address_of(device_pointer)))
    allocation->origin.name = name;
}

std::vector<AddressRange> set_ranges(const void* device_pointer, uint64_t size) {
  const std::lock_guard lock(core_mutex());
  const DeviceAddress begin = address_of(device_pointer);
  std::vector<AddressRange> ranges = context().platform.backend().set_ranges(begin, size);
  for (AddressRange& range : ranges) range = {range.begin - begin, range.end - begin};
  return ranges;
}

void write_repeating(void* device_pointer, uint64_t size, std::span<const std::byte> period) {
  const std::lock_guard lock(core_mutex());
  run_body("an upload", [&](Context& current) {
    current.platform.backend().write_repeating(address_of(device_pointer), size, period);
  });
}

void make_case_huge() {
  const std::lock_guard lock(core_mutex());
  run_body("the start", [](Context& current) { current.platform.backend().make_case_huge(); });
}

std::optional<uint64_t> first_unset(const void* device_pointer, uint64_t size) {
  const std::lock_guard lock(core_mutex());
  Platform& platform = context().platform;
  const DeviceAddress begin = address_of(device_pointer);
  if (size == 0 || platform.memory().space_of(begin) != Space::Device) return std::nullopt;
  const Allocation& allocation = *platform.backend().find(begin);
  return platform.backend().first_unset(begin, std::min(size, allocation.base + allocation.size - begin));
}

}  // namespace warpfuzz::device
