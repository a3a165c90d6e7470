#include <cstdio>

#include <bit>
#include "cuda/attributes/attributes.hpp"
#include "cuda/runtime_api/api.hpp"

namespace warpfuzz::runtime_api {
namespace {

template <class T>
cudaError_t answer(std::string_view api, T* result, T value, int device = 0) {
  return query_call(api, [&](Context& context) {
    context.require_device(device);
    required(result) = value;
  });
}

static_assert(DeviceSettings::kMapHost == cudaDeviceMapHost);

thread_local bool has_chosen_device = false;

std::optional<int> attribute_of(Context& context, int device, int attribute) {
  return device_attribute(context.platform.model(), device, attribute,
                          context.platform.capabilities().attributes);
}

void set_flags(DeviceSettings& settings, unsigned flags) {
  require((flags & ~(cudaDeviceMask | DeviceSettings::kSyncMemops)) == 0);
  require(std::popcount(flags & cudaDeviceScheduleMask) <= 1);
  settings.flags = flags | cudaDeviceMapHost;
}

constexpr size_t kMaxStackBytes = size_t{512} << 10;
constexpr size_t kMaxL2FetchBytes = 128;
/// The driver knows more limits than the runtime names.
constexpr unsigned kLastLimit = 9;

size_t& value_of(Context& context, cudaLimit limit) {
  require(static_cast<unsigned>(limit) <= kLastLimit);
  const auto found = settings_of(context).limits.find(static_cast<Limit>(limit));
  require(found != settings_of(context).limits.end(), cudaErrorUnsupportedLimit);
  return found->second;
}

/// For hints about speed, which an emulator has no use for.
cudaError_t accept_hint(std::string_view api) {
  return device_call(api, [](Context&) {});
}

}  // namespace

int runtime_version() { return cuda_major() == 12 ? 12090 : kDriverVersion; }

void reject_other_device(Context& context, std::string message) {
  context.platform.reporter().reject(context.call(),
                                     {.kind = FindingKind::InvalidLaunch, .message = std::move(message)},
                                     Error::InvalidResourceHandle);
}

cudaError_t get_device_properties(void* properties, int device) {
  return query_call("cudaGetDeviceProperties", [&](Context& context) {
    require(properties != nullptr);
    context.require_device(device);
    write_device_properties(context.platform.model(), device, cuda_major(), properties,
                            context.platform.capabilities().attributes);
  });
}

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  return query_call(__func__, [&](Context& context) { required(count) = context.platform.devices(); });
}

cudaError_t cudaGetDevice(int* device) {
  return query_call(__func__, [&](Context& context) { required(device) = context.device(); });
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* text) {
  return query_call(__func__, [&](Context& context) {
    const std::optional<int> bus = pci_bus_in(&required(text));
    require(bus.has_value());
    for (int ordinal = 0; ordinal < context.platform.devices(); ++ordinal) {
      if (attribute_of(context, ordinal, cudaDevAttrPciBusId) != bus) continue;
      required(device) = ordinal;
      return;
    }
    fail(cudaErrorInvalidDevice);
  });
}

/// The devices are all alike.
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return answer(__func__, device, 0); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(__func__, version, kDriverVersion); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(__func__, version, runtime_version()); }

cudaError_t cudaSetDevice(int device) {
  return query_call(__func__, [&](Context& context) {
    context.require_device(device);
    context.driver_contexts.set_current(DriverContexts::primary_of(device));
    context.driver_contexts.start_for_runtime(device);
    has_chosen_device = true;
  });
}

/// The first of the list serves a thread that has not chosen a device.
cudaError_t cudaSetValidDevices(int* devices, int count) {
  return query_call(__func__, [&](Context& context) {
    require(count == 0 || (count > 0 && count <= context.platform.devices() && devices != nullptr));
    for (const int device : std::span(devices, count)) context.require_device(device);
    if (count != 0 && !has_chosen_device)
      context.driver_contexts.set_current(DriverContexts::primary_of(*devices));
  });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return query_call(__func__, [&](Context& context) {
    context.require_device(device);
    DriverContexts::Entry& primary = context.driver_contexts.at(DriverContexts::primary_of(device));
    primary.is_active = primary.is_held_by_runtime = true;
    if ((flags & cudaInitDeviceFlagsAreValid) != 0) set_flags(context.settings[device], device_flags);
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return query_call(__func__, [&](Context& context) {
    context.require_device(device);
    context.require_device(peer);
    required(can) = device != peer ? 1 : 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return device_call(__func__, [&](Context& context) {
    context.require_device(peer);
    require(peer != context.device(), cudaErrorPeerAccessUnsupported);
    require(flags == 0);
    AccessMask& access = context.platform.access_of(context.device());
    require((access & memory_of(peer)) == 0, cudaErrorPeerAccessAlreadyEnabled);
    access |= memory_of(peer);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return device_call(__func__, [&](Context& context) {
    context.require_device(peer);
    AccessMask& access = context.platform.access_of(context.device());
    require(peer != context.device() && (access & memory_of(peer)) != 0, cudaErrorPeerAccessNotEnabled);
    access &= ~memory_of(peer);
  });
}

/// Every two devices are joined by a link that has all features.
cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int device, int peer) {
  return query_call(__func__, [&](Context& context) {
    context.require_device(device);
    context.require_device(peer);
    require(device != peer, cudaErrorInvalidDevice);
    required(value) =
        attribute >= cudaDevP2PAttrAccessSupported && attribute <= cudaDevP2PAttrCudaArrayAccessSupported ? 1
                                                                                                          : 0;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return query_call(__func__, [&](Context& context) {
    context.require_device(device);
    const std::optional<int> known = attribute_of(context, device, attribute);
    require(known.has_value());
    required(value) = *known;
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
  return query_call(__func__, [&](Context& context) {
    context.require_device(device);
    require(text != nullptr && size > 0);
    std::snprintf(text, static_cast<size_t>(size), "%s",
                  pci_bus_id(attribute_of(context, device, cudaDevAttrPciBusId).value_or(0)).c_str());
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return query_call(__func__, [&](Context& context) { set_flags(settings_of(context), flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return query_call(__func__, [&](Context& context) { required(flags) = settings_of(context).flags; });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return device_call(__func__, [&](Context& context) {
    size_t& current = value_of(context, limit);
    context.streams.captures().check_unsafe_call();
    require(limit != cudaLimitStackSize || value <= kMaxStackBytes);
    require(limit != cudaLimitMaxL2FetchGranularity || value <= kMaxL2FetchBytes);
    if (limit == cudaLimitPrintfFifoSize && value == current) return;
    require(context.platform.backend().set_limit(context.device(), static_cast<Limit>(limit), value));
    current = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return device_call(__func__, [&](Context& context) { required(value) = value_of(context, limit); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache cache) {
  return device_call(__func__, [&](Context& context) {
    require(cache <= cudaFuncCachePreferEqual);
    settings_of(context).cache_preference = cache;
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* cache) {
  return device_call(__func__, [&](Context& context) {
    required(cache) = static_cast<cudaFuncCache>(settings_of(context).cache_preference);
  });
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return answer(__func__, banks, cudaSharedMemBankSizeFourByte);
}
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return accept_hint(__func__); }
cudaError_t cudaFuncSetSharedMemConfig(const void*, cudaSharedMemConfig) { return accept_hint(__func__); }
cudaError_t cudaFuncSetCacheConfig(const void*, cudaFuncCache cache) {
  return device_call(__func__, [&](Context&) { require(cache <= cudaFuncCachePreferEqual); });
}
cudaError_t cudaCtxResetPersistingL2Cache() { return accept_hint(__func__); }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return accept_hint(__func__); }
cudaError_t cudaDeviceGraphMemTrim(int) { return accept_hint(__func__); }
cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t) { return accept_hint(__func__); }
cudaError_t cudaProfilerStart() { return accept_hint(__func__); }
cudaError_t cudaProfilerStop() { return accept_hint(__func__); }

cudaError_t cudaDeviceSynchronize() {
  return device_call(__func__, [](Context& context) {
    context.streams.captures().check_idle(context.device());
    context.streams.synchronize_devices(memory_of(context.device()), context.call());
  });
}

cudaError_t cudaDeviceReset() {
  return query_call(__func__,
                    [](Context& context) { context.destroy(DriverContexts::primary_of(context.device())); });
}

}  // extern "C"

}  // namespace warpfuzz::runtime_api
