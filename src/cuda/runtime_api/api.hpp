#pragma once

#include <cuda_runtime_api.h>

#include <tuple>
#include <utility>

#include "cuda/runtime_api/refusal.hpp"
#include "device/calling_thread.hpp"
#include "device/context.hpp"
#include "support/scope_exit.hpp"

/// What the files that define the CUDA runtime's functions share. They are linked into each stand-in library,
/// with the one `abi` file that fits it.
namespace warpfuzz::runtime_api {

using namespace device;

/// 12 or 13.
int cuda_major();
/// Such as 12090.
int runtime_version();

using device::require;
[[noreturn]] inline void fail(cudaError_t code) { throw ApiError{static_cast<Error>(code)}; }
inline void require(bool condition, cudaError_t code) {
  if (!condition) fail(code);
}

// These run the body of a function. They differ in what they do after a kernel's fault, as `AfterFault` says.
inline cudaError_t device_call(std::string_view api, Body body) {
  return static_cast<cudaError_t>(enter_core(api, AfterFault::Fails, body));
}
inline cudaError_t launch_call(std::string_view api, Body body) {
  return static_cast<cudaError_t>(enter_core(api, AfterFault::FailsLater, body));
}
inline cudaError_t query_call(std::string_view api, Body body) {
  return static_cast<cudaError_t>(enter_core(api, AfterFault::Works, body));
}
inline cudaError_t cleanup_call(std::string_view api, Body body) {
  return static_cast<cudaError_t>(enter_core(api, AfterFault::WorksAndFails, body));
}

inline DeviceSettings& settings_of(Context& context) { return context.settings[context.device()]; }

inline void set_if_wanted(auto* result, auto value) {
  if (result != nullptr) *result = value;
}

inline void submit(Context& context, cudaStream_t stream, Action action) {
  context.streams.submit(context.stream(stream), {std::move(action), context.call()});
}

/// For a copy or memset. A call without a stream is one of the synchronous forms.
void submit_transfer(Context& context, std::optional<cudaStream_t> stream, Action action);
Pitched pitched_at(cudaPitchedPtr pointer, cudaPos position);

/// Reports a call that mixes the streams or events of two devices, and ends it.
[[noreturn]] void reject_other_device(Context& context, std::string message);

/// Says whether the pointer is null. After a failure, one that is not live counts too, since its allocation
/// may have failed.
bool nothing_to_free(Context& context, const void* pointer);

/// Fails unless they ask for the ordinary memory of a device.
int device_of(Context& context, const cudaMemPoolProps& properties);

// These check their arguments, and serve streams and graph nodes alike.
PoolEvent make_free(Context& context, const void* pointer, bool in_graph);
Copy make_copy(void* to, const void* from, size_t size, cudaMemcpyKind kind);
Copy make_copy(Context& context, const cudaMemcpy3DParms& parameters);
Copy copy_to_symbol(Context& context, const void* symbol, const void* from, size_t size, size_t offset,
                    cudaMemcpyKind kind);
Copy copy_from_symbol(Context& context, void* to, const void* symbol, size_t size, size_t offset,
                      cudaMemcpyKind kind);
/// A kernel's arguments come one by one, or packed in a buffer that the list `extra` names.
struct KernelArguments {
  void** each = nullptr;
  void** extra = nullptr;
};
Launch make_launch(Context& context, const void* host_stub, dim3 grid, dim3 block, KernelArguments arguments,
                   size_t shared_bytes, LaunchAttributes attributes = {});

Error not_a_kernel(const void* host_stub);
Kernel& kernel_of(Context& context, const void* host_stub);
std::optional<LaunchAttributes> attributes_of(const cudaLaunchConfig_t& config);

/// This is `cudaGraphEdgeData`, which older toolkits lack.
struct EdgeData {
  static constexpr uint8_t kProgrammatic = 1;

  uint8_t from_port = 0;
  uint8_t to_port = 0;
  uint8_t type = 0;
  std::array<uint8_t, 5> reserved{};
};

// These serve the driver API too, which can ask for more than the runtime's own functions can.
cudaError_t launch_with(const cudaLaunchConfig_t& config, const void* host_stub, KernelArguments arguments);
/// Without a stream it is synchronous.
cudaError_t fill_elements(const cudaMemsetParams& fill, std::optional<cudaStream_t> stream);

// Older toolkits do not declare these.
extern "C" {
cudaError_t cudaFuncGetName(const char** name, const void* host_stub);
cudaError_t cudaFuncGetParamInfo(const void* host_stub, size_t index, size_t* offset, size_t* size);
cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* host_stub);
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device);
}

/// Makes a call as if `device` were the current one.
template <class Function>
cudaError_t on_device(int device, const Function& function) {
  const cudaError_t error =
      query_call("cudaSetDevice", [&](Context& context) { context.require_device(device); });
  if (error != cudaSuccess) return error;
  const ScopeExit restore(
      [before = std::exchange(calling_thread().device, device)] { calling_thread().device = before; });
  return function();
}

// Functions whose name or parameters differ between CUDA 12 and 13.
cudaError_t get_device_properties(void* properties, int device);
cudaError_t prefetch(const void* pointer, size_t size, cudaStream_t stream);
cudaError_t advise(const void* pointer, size_t size);
cudaError_t get_capture_info(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                             cudaGraph_t* graph, const cudaGraphNode_t** dependencies, const void** edge_data,
                             size_t* count);
cudaError_t update_capture_dependencies(cudaStream_t stream, const cudaGraphNode_t* dependencies,
                                        size_t count, unsigned flags, const void* edge_data = nullptr);
cudaError_t add_dependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                             const void* edge_data, size_t count);
cudaError_t remove_dependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                size_t count);
// `edge_data` is null, or gets a `cudaGraphEdgeData` for each edge.
cudaError_t get_edges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, void* edge_data,
                      size_t* count);
cudaError_t get_dependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, void* edge_data, size_t* count);
cudaError_t get_dependents(cudaGraphNode_t node, cudaGraphNode_t* nodes, void* edge_data, size_t* count);

/// Calls `function` with the null stream standing for the thread's own stream.
template <class Function, class... Arguments>
cudaError_t with_per_thread_stream(Function function, Arguments... arguments) {
  calling_thread().defaults_to_own_stream = true;
  const cudaError_t error = function(arguments...);
  calling_thread().defaults_to_own_stream = false;
  return error;
}

template <size_t Index, class... Parameters>
std::tuple_element_t<Index, std::tuple<Parameters...>> parameter_of(cudaError_t (*)(Parameters...));

}  // namespace warpfuzz::runtime_api

// clang-format off
#define WARPFUZZ_PARAMETER(f, i) decltype(warpfuzz::runtime_api::parameter_of<i>(f)) argument##i
#define WARPFUZZ_ARGUMENT(f, i) argument##i
#define WARPFUZZ_EACH_1(item, f) item(f, 0)
#define WARPFUZZ_EACH_2(item, f) WARPFUZZ_EACH_1(item, f), item(f, 1)
#define WARPFUZZ_EACH_3(item, f) WARPFUZZ_EACH_2(item, f), item(f, 2)
#define WARPFUZZ_EACH_4(item, f) WARPFUZZ_EACH_3(item, f), item(f, 3)
#define WARPFUZZ_EACH_5(item, f) WARPFUZZ_EACH_4(item, f), item(f, 4)
#define WARPFUZZ_EACH_6(item, f) WARPFUZZ_EACH_5(item, f), item(f, 5)
#define WARPFUZZ_EACH_7(item, f) WARPFUZZ_EACH_6(item, f), item(f, 6)
#define WARPFUZZ_EACH_8(item, f) WARPFUZZ_EACH_7(item, f), item(f, 7)
#define WARPFUZZ_EACH_9(item, f) WARPFUZZ_EACH_8(item, f), item(f, 8)
// clang-format on

/// Defines `twin`, which `nvcc --default-stream per-thread` calls in place of `function`.
#define WARPFUZZ_PER_THREAD_TWIN(twin, function, arity)                              \
  extern "C" cudaError_t twin(WARPFUZZ_EACH_##arity(WARPFUZZ_PARAMETER, function)) { \
    return warpfuzz::runtime_api::with_per_thread_stream(                            \
        function, WARPFUZZ_EACH_##arity(WARPFUZZ_ARGUMENT, function));               \
  }
