#pragma once

#include <map>
#include <string>
#include <thread>
#include <unordered_map>

#include "device/calling_thread.hpp"
#include "device/driver_contexts.hpp"
#include "device/host_frames/call_stack.hpp"
#include "device/host_frames/script.hpp"
#include "device/memory/graph_memory.hpp"
#include "device/memory/pools.hpp"
#include "device/modules/modules.hpp"
#include "device/platform.hpp"
#include "device/streams/graph.hpp"
#include "device/streams/streams.hpp"
#include "device/virtual_memory.hpp"

namespace warpfuzz::device {

/// What a program has set for a device, and can read back.
struct DeviceSettings {
  /// The flags `cudaDeviceMapHost` and `cudaDeviceSyncMemops`.
  static constexpr unsigned kMapHost = 0x08;
  static constexpr unsigned kSyncMemops = 0x80;

  unsigned flags = kMapHost;
  int cache_preference = 0;
  std::map<Limit, size_t> limits = {{Limit::StackSize, 1024},
                                    {Limit::PrintfFifoSize, 8650752},
                                    {Limit::MallocHeapSize, size_t{8} << 20},
                                    {Limit::PendingLaunchCount, 2048},
                                    {Limit::MaxL2FetchGranularity, 64},
                                    {Limit::PersistingL2CacheSize, 0}};
};

/// All that a program has on the devices.
struct Context {
  explicit Context(const Options& options)
      : platform(options),
        modules(platform),
        pools(platform.backend(), platform.memory()),
        graph_memory(platform),
        streams(platform, graphs),
        virtual_memory(platform, streams),
        driver_contexts(platform.devices()),
        settings(platform.devices()) {}

  /// The CUDA call in progress. Ask for it before any wait, during which other threads make theirs.
  Call call() {
    const ScriptCall* script = calling_thread().script_call;
    if (stack == nullptr) stack = script != nullptr ? script->stack : stacks.current();
    return {api, stack};
  }
  /// The calling thread's current device.
  int device() const { return calling_thread().device < platform.devices() ? calling_thread().device : 0; }
  void require_device(int ordinal) const {
    require(ordinal >= 0 && ordinal < platform.devices(), Error::InvalidDevice);
  }
  Stream& stream(StreamHandle handle) {
    // A default stream is the current context's, so there must be one.
    if (is_default_stream(handle) && calling_thread().in_driver_call()) driver_contexts.current();
    return streams.stream(handle, device());
  }
  unsigned& flags_of(ContextHandle handle);

  /// Frees memory as `cudaFree` does, or with `pinned` as `cudaFreeHost`.
  void free(DeviceAddress base, bool pinned);
  /// Destroys all that belongs to a context. As on a GPU, that does not cure a sticky error.
  void destroy(ContextHandle handle);
  /// Destroys all that the program has on a device.
  void reset(int ordinal);

  Platform platform;
  Modules modules;
  Pools pools;
  GraphMemory graph_memory;
  Graphs graphs;
  Streams streams;
  VirtualMemory virtual_memory;
  DriverContexts driver_contexts;
  std::vector<DeviceSettings> settings;
  CallStackCache stacks;
  std::string_view api;
  std::shared_ptr<const CallStack> stack;
  /// Where each thread's `<<<>>>` stands. By the time of the launch, a tail call may have removed that frame.
  std::unordered_map<std::thread::id, std::shared_ptr<const CallStack>> launch_sites;
};

/// A reference to the body of an API function.
class Body {
 public:
  template <class Function>
  Body(const Function& function)
      : function_(&function), invoke_([](const void* erased, Context& context) {
          (*static_cast<const Function*>(erased))(context);
        }) {}

  void operator()(Context& context) const { invoke_(function_, context); }

 private:
  const void* function_;
  void (*invoke_)(const void*, Context&);
};

/// What an API function does once a kernel has failed, and the error is sticky.
enum class AfterFault : uint8_t {
  Works,
  Fails,         ///< It also does so if the kernel fails while the call is in progress.
  FailsLater,    ///< It launches kernels, whose faults only later calls tell of.
  WorksAndFails  ///< It frees something, and must do so since a later case uses the same devices.
};

/// Runs the body of an API function under the core's lock, and turns what it throws into the thread's last
/// error.
Error enter_core(std::string_view api, AfterFault after_fault, Body body);
/// Runs work that belongs to no call. What it throws either fails the device, or has been reported and is
/// dropped.
void run_guarded(const std::function<void()>& work);
/// Refuses a function that warpfuzz does not implement.
Error refuse_unimplemented(std::string_view api);

Error last_error(bool clear);
/// Calls of the driver API fail until this, or the first call of the runtime API.
void initialize_driver();

/// Tells the harness that it will not get to see the binary again.
void announce_unload(const FatBinary& binary);
void unload(FatBinary& binary);

}  // namespace warpfuzz::device
