#pragma once

#include <map>
#include <string>
#include <thread>
#include <unordered_map>

#include "device/device.hpp"
#include "device/host_frames/call_stack.hpp"
#include "device/memory/graph_memory.hpp"
#include "device/memory/pools.hpp"
#include "device/modules/modules.hpp"
#include "device/refusal.hpp"
#include "device/streams/graph.hpp"
#include "device/streams/streams.hpp"

namespace warpfuzz::runtime {

/// Settings that a program can read back, and that change nothing else.
struct Preferences {
  unsigned device_flags = cudaDeviceMapHost;
  cudaFuncCache cache = cudaFuncCachePreferNone;
  std::map<int, size_t> limits = {{cudaLimitStackSize, 1024},
                                  {cudaLimitPrintfFifoSize, 8650752},
                                  {cudaLimitMallocHeapSize, size_t{8} << 20},
                                  {cudaLimitDevRuntimePendingLaunchCount, 2048},
                                  {cudaLimitMaxL2FetchGranularity, 64},
                                  {cudaLimitPersistingL2CacheSize, 0}};
};

/// All that a program has on the device.
struct Context {
  explicit Context(const Options& options)
      : device(options), modules(device), graph_memory(device), streams(device, graphs) {}

  /// The CUDA call in progress.
  Call call() {
    if (stack == nullptr) stack = stacks.current();
    return {api, stack};
  }

  Device device;
  Modules modules;
  GraphMemory graph_memory;
  Graphs graphs;
  Streams streams;
  Pools pools;
  Preferences preferences;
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

/// Runs the body of an API function under the runtime's lock, and turns what it throws into the thread's last
/// error. After a kernel has failed, it returns that error instead.
cudaError_t device_call(std::string_view api, Body body);
/// The same for a function that still works after a kernel has failed.
cudaError_t query_call(std::string_view api, Body body);
/// For a function that frees something. After a kernel has failed it returns that error, but still does its
/// work, since a later case uses the same device.
cudaError_t cleanup_call(std::string_view api, Body body);

cudaError_t last_error(bool clear);

void unload(FatBinary& binary);

}  // namespace warpfuzz::runtime
