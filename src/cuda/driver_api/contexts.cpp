#include <bit>

#include "cuda/driver_api/driver_call.hpp"

namespace warpfuzz::driver_api {
namespace {

void require_context_flags(unsigned flags) {
  require(flags <= 0xff && std::popcount(flags & CU_CTX_SCHED_MASK) <= 1);
}

/// `body` gets the device's primary context.
template <class Function>
cudaError_t with_primary(std::string_view function, int device, const Function& body) {
  return by_core(function, Needs::NoContext, [&](Context& context) {
    context.require_device(device);
    CUcontext primary = DriverContexts::primary_of(device);
    body(context, primary, context.driver_contexts.at(primary));
  });
}

CUcontext given_or_current(Context& context, CUcontext handle) {
  if (handle == nullptr) return context.driver_contexts.current();
  require(context.driver_contexts.at(handle).is_active, Error::ContextIsDestroyed);
  return handle;
}

template <class Function>
cudaError_t with_device_of(std::string_view function, Needs needs, CUcontext handle, const Function& work) {
  return by_runtime(function, needs, [&] {
    int device = 0;
    const cudaError_t error = find_device(handle, device);
    return error != cudaSuccess ? error : work(device);
  });
}

}  // namespace

cudaError_t find_device(CUcontext handle, int& device) {
  return query_call("", [&](Context& context) {
    device = context.driver_contexts.at(given_or_current(context, handle)).device;
  });
}

WARPFUZZ_DRIVER(cuDevicePrimaryCtxRetain, CUcontext* handle, int device) {
  return with_primary(__func__, device, [&](Context&, CUcontext primary, DriverContexts::Entry& entry) {
    required(handle) = primary;
    ++entry.retains;
    entry.is_active = true;
  });
}

WARPFUZZ_DRIVER(cuDevicePrimaryCtxRelease_v2, int device) {
  return with_primary(__func__, device,
                      [&](Context& context, CUcontext primary, DriverContexts::Entry& entry) {
                        require(entry.retains != 0, Error::DeviceUninitialized);
                        if (--entry.retains == 0 && !entry.is_held_by_runtime) context.destroy(primary);
                      });
}

WARPFUZZ_DRIVER(cuDevicePrimaryCtxReset_v2, int device) {
  return with_primary(__func__, device,
                      [&](Context& context, CUcontext primary, auto&) { context.destroy(primary); });
}

WARPFUZZ_DRIVER(cuDevicePrimaryCtxSetFlags_v2, int device, unsigned flags) {
  return with_primary(__func__, device, [&](Context& context, CUcontext primary, auto&) {
    require_context_flags(flags);
    context.flags_of(primary) = flags | CU_CTX_MAP_HOST;
  });
}

WARPFUZZ_DRIVER(cuDevicePrimaryCtxGetState, int device, unsigned* flags, int* is_active) {
  return with_primary(__func__, device,
                      [&](Context& context, CUcontext primary, DriverContexts::Entry& entry) {
                        required(flags) = context.flags_of(primary) & ~CU_CTX_MAP_HOST;
                        required(is_active) = entry.is_active ? 1 : 0;
                      });
}

WARPFUZZ_DRIVER(cuCtxCreate_v2, CUcontext* handle, unsigned flags, int device) {
  return by_core(__func__, Needs::NoContext, [&](Context& context) {
    context.require_device(device);
    require_context_flags(flags);
    require(handle != nullptr);
    *handle = context.driver_contexts.create(device, flags);
    context.driver_contexts.push(*handle);
  });
}

WARPFUZZ_DRIVER(cuCtxCreate_v3, CUcontext* handle, const void* /*affinities*/, int count, unsigned flags,
                int device) {
  return count != 0 ? refuse_call("cuCtxCreate with an execution affinity")
                    : driver_cuCtxCreate_v2(handle, flags, device);
}

/// This is `CUctxCreateParams`, which older toolkits lack.
struct ContextParameters {
  const void* affinities;
  int affinity_count;
  const void* graphics;
};

WARPFUZZ_DRIVER(cuCtxCreate_v4, CUcontext* handle, const ContextParameters* given, unsigned flags,
                int device) {
  const ContextParameters parameters = given != nullptr ? *given : ContextParameters();
  if (parameters.graphics != nullptr) return refuse_call("cuCtxCreate for a graphics context");
  return driver_cuCtxCreate_v3(handle, parameters.affinities, parameters.affinity_count, flags, device);
}

WARPFUZZ_DRIVER(cuCtxDestroy_v2, CUcontext handle) {
  return by_core(__func__, Needs::NoContext, [&](Context& context) {
    require(handle != nullptr);
    require(!context.driver_contexts.is_primary(handle), Error::DeviceUninitialized);
    context.destroy(handle);
    if (calling_thread().context() == handle) context.driver_contexts.pop();
  });
}

WARPFUZZ_DRIVER(cuCtxPushCurrent_v2, CUcontext handle) {
  return by_core(__func__, Needs::NoContext, [&](Context& context) {
    require(handle != nullptr);
    context.driver_contexts.push(handle);
  });
}

WARPFUZZ_DRIVER(cuCtxPopCurrent_v2, CUcontext* handle) {
  return by_core(__func__, Needs::NoContext,
                 [&](Context& context) { set_if_wanted(handle, context.driver_contexts.pop()); });
}

WARPFUZZ_DRIVER(cuCtxSetCurrent, CUcontext handle) {
  return by_core(__func__, Needs::NoContext,
                 [&](Context& context) { context.driver_contexts.set_current(handle); });
}

WARPFUZZ_DRIVER(cuCtxGetCurrent, CUcontext* handle) {
  return by_core(__func__, Needs::NoContext,
                 [&](Context&) { required(handle) = calling_thread().context(); });
}

WARPFUZZ_DRIVER(cuCtxGetDevice_v2, int* device, CUcontext handle) {
  return by_runtime(__func__, Needs::NoContext,
                    [&] { return device == nullptr ? invalid_value() : find_device(handle, *device); });
}
WARPFUZZ_DRIVER(cuCtxGetDevice, int* device) { return driver_cuCtxGetDevice_v2(device, nullptr); }

WARPFUZZ_DRIVER(cuCtxSynchronize_v2, CUcontext handle) {
  return with_device_of(__func__, Needs::NoContext, handle,
                        [](int device) { return on_device(device, cudaDeviceSynchronize); });
}
WARPFUZZ_DRIVER(cuCtxSynchronize, void) {
  return by_runtime(__func__, Needs::Context, cudaDeviceSynchronize);
}

WARPFUZZ_DRIVER(cuCtxGetFlags, unsigned* flags) {
  return by_core(__func__, Needs::Context,
                 [&](Context& context) { required(flags) = context.flags_of(calling_thread().context()); });
}

WARPFUZZ_DRIVER(cuCtxSetFlags, unsigned flags) {
  return by_core(__func__, Needs::Context, [&](Context& context) {
    require_context_flags(flags);
    unsigned& current = context.flags_of(calling_thread().context());
    current = flags | (current & CU_CTX_MAP_HOST);
  });
}

WARPFUZZ_DRIVER(cuCtxGetId, CUcontext handle, unsigned long long* id) {
  return by_core(__func__, Needs::NoContext,
                 [&](Context& context) { required(id) = address_of(given_or_current(context, handle)); });
}

WARPFUZZ_DRIVER(cuCtxGetApiVersion, CUcontext handle, unsigned* version) {
  constexpr unsigned kFirstWithWidePointers = 3020;
  return by_core(__func__, Needs::NoContext, [&](Context& context) {
    given_or_current(context, handle);
    required(version) = kFirstWithWidePointers;
  });
}

WARPFUZZ_DRIVER(cuCtxEnablePeerAccess, CUcontext peer, unsigned flags) {
  return with_device_of(__func__, Needs::Context, peer,
                        [&](int device) { return cudaDeviceEnablePeerAccess(device, flags); });
}

WARPFUZZ_DRIVER(cuCtxDisablePeerAccess, CUcontext peer) {
  return with_device_of(__func__, Needs::Context, peer, cudaDeviceDisablePeerAccess);
}

WARPFUZZ_DRIVER(cuCtxResetPersistingL2Cache, void) {
  return by_runtime(__func__, Needs::Context, cudaCtxResetPersistingL2Cache);
}

WARPFUZZ_SAME_AS(cuCtxSetLimit, cudaDeviceSetLimit, 2, Context)
WARPFUZZ_SAME_AS(cuCtxGetLimit, cudaDeviceGetLimit, 2, Context)
WARPFUZZ_SAME_AS(cuCtxSetCacheConfig, cudaDeviceSetCacheConfig, 1, Context)
WARPFUZZ_SAME_AS(cuCtxGetCacheConfig, cudaDeviceGetCacheConfig, 1, Context)
WARPFUZZ_SAME_AS(cuCtxGetStreamPriorityRange, cudaDeviceGetStreamPriorityRange, 2, Context)

}  // namespace warpfuzz::driver_api
