#include <cstdio>

#include "cuda/runtime_api/api.hpp"
#include "device/model/attributes.hpp"

namespace warpfuzz::runtime::api {
namespace {

template <class T>
cudaError_t answer(std::string_view api, T* result, T value, int device = 0) {
  return query_call(api, [&](Context&) {
    require_device(device);
    required(result) = value;
  });
}

/// For hints about speed, which an emulator has no use for.
cudaError_t accept_hint(std::string_view api) {
  return device_call(api, [](Context&) {});
}

}  // namespace

cudaError_t get_device_properties(void* properties, int device) {
  return query_call("cudaGetDeviceProperties", [&](Context& context) {
    require(properties != nullptr);
    require_device(device);
    write_device_properties(context.device.model(), cuda_major(), properties,
                            context.device.card_attributes());
  });
}

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) { return answer(__func__, count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(__func__, device, 0); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return answer(__func__, device, 0); }
cudaError_t cudaDeviceGetByPCIBusId(int* device, const char*) { return answer(__func__, device, 0); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(__func__, version, kDriverVersion); }
cudaError_t cudaRuntimeGetVersion(int* version) {
  return answer(__func__, version, cuda_major() == 12 ? 12090 : kDriverVersion);
}
cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return answer(__func__, can, 0, device | peer);
}

cudaError_t cudaSetDevice(int device) {
  return query_call(__func__, [&](Context&) { require_device(device); });
}

cudaError_t cudaInitDevice(int device, unsigned, unsigned) { return cudaSetDevice(device); }

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
  return device_call(__func__, [&](Context&) {
    require_device(peer);
    throw ApiError{cudaErrorPeerAccessUnsupported};
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return device_call(__func__, [&](Context&) {
    require_device(peer);
    throw ApiError{cudaErrorPeerAccessNotEnabled};
  });
}

/// It needs two different devices.
cudaError_t cudaDeviceGetP2PAttribute(int*, cudaDeviceP2PAttr, int, int) {
  return query_call(__func__, [](Context&) { throw ApiError{cudaErrorInvalidDevice}; });
}

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return query_call(__func__, [&](Context&) {
    require(count == 0 || (count == 1 && devices != nullptr));
    if (count == 1) require_device(*devices);
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return query_call(__func__, [&](Context& context) {
    require_device(device);
    const std::optional<int> known =
        device_attribute(context.device.model(), attribute, context.device.card_attributes());
    require(known.has_value());
    required(value) = *known;
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
  return query_call(__func__, [&](Context&) {
    require_device(device);
    require(text != nullptr && size > 0);
    std::snprintf(text, static_cast<size_t>(size), "%s", kPciBusId);
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return query_call(__func__, [&](Context& context) {
    require((flags & ~unsigned{cudaDeviceMask}) == 0);
    context.preferences.device_flags = flags | cudaDeviceMapHost;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return query_call(__func__, [&](Context& context) { required(flags) = context.preferences.device_flags; });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return device_call(__func__, [&](Context& context) {
    require(context.preferences.limits.contains(limit), cudaErrorUnsupportedLimit);
    if (gpu::Gpu* gpu = context.device.gpu()) require(gpu->set_limit(limit, value));
    if (limit == cudaLimitMallocHeapSize) context.device.backend().set_device_heap_bytes(value);
    context.preferences.limits[limit] = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return device_call(__func__, [&](Context& context) {
    require(context.preferences.limits.contains(limit), cudaErrorUnsupportedLimit);
    required(value) = context.preferences.limits[limit];
  });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache cache) {
  return device_call(__func__, [&](Context& context) { context.preferences.cache = cache; });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* cache) {
  return device_call(__func__, [&](Context& context) { required(cache) = context.preferences.cache; });
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return answer(__func__, banks, cudaSharedMemBankSizeFourByte);
}
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return accept_hint(__func__); }
cudaError_t cudaFuncSetSharedMemConfig(const void*, cudaSharedMemConfig) { return accept_hint(__func__); }
cudaError_t cudaFuncSetCacheConfig(const void*, cudaFuncCache) { return accept_hint(__func__); }
cudaError_t cudaCtxResetPersistingL2Cache() { return accept_hint(__func__); }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return accept_hint(__func__); }
cudaError_t cudaDeviceGraphMemTrim(int) { return accept_hint(__func__); }
cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t) { return accept_hint(__func__); }
cudaError_t cudaProfilerStart() { return accept_hint(__func__); }
cudaError_t cudaProfilerStop() { return accept_hint(__func__); }

/// Textures are refused where they are made, but this does not return an error code.
cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaDeviceSynchronize() {
  return device_call(__func__, [](Context& context) {
    context.streams.captures().check_idle();
    context.streams.synchronize_all(context.call());
  });
}

/// As on a GPU, it does not cure a sticky error.
cudaError_t cudaDeviceReset() {
  return query_call(__func__, [](Context& context) {
    const Call call = context.call();
    if (context.device.gpu() == nullptr || context.device.sticky_error() == cudaSuccess)
      context.streams.synchronize_all(call);
    context.streams.destroy_all();
    context.graphs = {};
    if (context.device.sticky_error() == cudaSuccess) context.device.memory().report_leaks();
    context.device.release_all(call);
    context.modules.reset();
    context.pools = {};
    context.preferences = {};
    context.device.backend().set_device_heap_bytes(context.preferences.limits[cudaLimitMallocHeapSize]);
  });
}

}  // extern "C"

}  // namespace warpfuzz::runtime::api
