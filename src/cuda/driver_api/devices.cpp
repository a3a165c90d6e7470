#include "cuda/attributes/attributes.hpp"
#include "cuda/driver_api/driver_call.hpp"

namespace warpfuzz::driver_api {

WARPFUZZ_SAME_AS(cuDeviceGetCount, cudaGetDeviceCount, 1, NoContext)
WARPFUZZ_SAME_AS(cuDeviceGetAttribute, cudaDeviceGetAttribute, 3, NoContext)
WARPFUZZ_SAME_AS(cuDeviceGetPCIBusId, cudaDeviceGetPCIBusId, 3, NoContext)
WARPFUZZ_SAME_AS(cuDeviceGetByPCIBusId, cudaDeviceGetByPCIBusId, 2, NoContext)
WARPFUZZ_SAME_AS(cuDeviceCanAccessPeer, cudaDeviceCanAccessPeer, 3, NoContext)
WARPFUZZ_SAME_AS(cuDeviceGetP2PAttribute, cudaDeviceGetP2PAttribute, 4, NoContext)

namespace {

template <class Answer>
cudaError_t about_device(std::string_view function, int device, const Answer& answer) {
  return by_core(function, Needs::NoContext, [&](Context& context) {
    context.require_device(device);
    answer(context.platform.model());
  });
}

}  // namespace

WARPFUZZ_DRIVER(cuDeviceGet, int* device, int ordinal) {
  return about_device(__func__, ordinal, [&](const DeviceModel&) { required(device) = ordinal; });
}

WARPFUZZ_DRIVER(cuDeviceGetName, char* name, int size, int device) {
  return about_device(__func__, device, [&](const DeviceModel& model) {
    require(name != nullptr && size > 0);
    name[model.product.copy(name, static_cast<size_t>(size) - 1)] = '\0';
  });
}

WARPFUZZ_DRIVER(cuDeviceTotalMem_v2, size_t* bytes, int device) {
  return about_device(__func__, device,
                      [&](const DeviceModel& model) { required(bytes) = model.global_bytes; });
}

WARPFUZZ_DRIVER(cuDeviceComputeCapability, int* major, int* minor, int device) {
  return about_device(__func__, device, [&](const DeviceModel& model) {
    required(major) = model.major;
    required(minor) = model.minor;
  });
}

WARPFUZZ_DRIVER(cuDeviceGetUuid, char* uuid, int device) {
  return about_device(__func__, device,
                      [&](const DeviceModel& model) { write_device_uuid(model, device, &required(uuid)); });
}
WARPFUZZ_DRIVER(cuDeviceGetUuid_v2, char* uuid, int device) { return driver_cuDeviceGetUuid(uuid, device); }

WARPFUZZ_DRIVER(cuProfilerStart, void) {
  return by_core(__func__, Needs::Context, [](Context&) {});
}
WARPFUZZ_DRIVER(cuProfilerStop, void) { return driver_cuProfilerStart(); }

}  // namespace warpfuzz::driver_api
