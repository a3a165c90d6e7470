// The stand-in libcuda.so.1. It answers questions about the device, and refuses all else.
#include "cuda/driver_api/driver_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cuda/attributes/attributes.hpp"
#include "cuda/loader/closed_libraries.hpp"
#include "device/context.hpp"

using namespace warpfuzz;
using namespace warpfuzz::driver_api;

namespace {

/// `CUresult`. cuda.h is not included, since its macros rename these functions differently in each toolkit.
enum Result : int { Success = 0, InvalidValue = 1, InvalidDevice = 101, NotSupported = 801 };

constexpr size_t kMaxDepth = 256;

struct Frame {
  std::string_view file;
  std::string_view function;
};

/// The outermost frame of the call stack that lies in such a library.
std::optional<Frame> entry_into(bool (*matches)(std::string_view file)) {
  std::optional<Frame> entry;
  for (const uintptr_t address : device::current_stack(kMaxDepth)) {
    Dl_info info;
    if (dladdr(reinterpret_cast<void*>(address - 1), &info) == 0) continue;
    const std::string_view path = info.dli_fname;
    const std::string_view file = path.substr(path.rfind('/') + 1);
    if (matches(file)) entry = {file, info.dli_sname == nullptr ? "a function" : info.dli_sname};
  }
  return entry;
}

bool is_device(int ordinal) { return ordinal >= 0 && ordinal < device::configured_devices(); }

template <class T>
Result answer(T* result, T value, int device = 0) {
  if (!is_device(device)) return InvalidDevice;
  if (result == nullptr) return InvalidValue;
  *result = value;
  return Success;
}

Result answer_text(char* text, int size, std::string_view value, int device) {
  if (!is_device(device)) return InvalidDevice;
  if (text == nullptr || size <= 0) return InvalidValue;
  text[value.copy(text, static_cast<size_t>(size) - 1)] = '\0';
  return Success;
}

Result answer_error(const char** text, int error, const std::array<const char*, 3>& texts) {
  constexpr std::array<int, 3> kErrors = {Success, InvalidValue, InvalidDevice};
  const auto index = static_cast<size_t>(std::ranges::find(kErrors, error) - kErrors.begin());
  const Result result = answer(text, index < texts.size() ? texts[index] : nullptr);
  return index < texts.size() ? result : InvalidValue;
}

}  // namespace

void driver_api::refuse_driver_call(std::string_view function) {
  if (const auto entry = entry_into(is_closed_library)) {
    device::refuse_and_exit(
        fmt::format("the program calls {} in {}, a closed library whose kernels warpfuzz cannot run; check "
                    "your own kernels in a "
                    "test that does not call it",
                    entry->function, entry->file));
  }
  device::refuse_and_exit(
      fmt::format("the program calls {}, but of the driver API warpfuzz implements only the device queries; "
                  "use the runtime API",
                  function));
}

extern "C" {

Result cuInit(unsigned flags) { return flags == 0 ? Success : InvalidValue; }
/// NVRTC asks for one of these undocumented tables, and carries on without it.
Result cuGetExportTable(const void** /*table*/, const void* /*id*/) {
  if (entry_into(is_closed_library)) refuse_driver_call(__func__);
  return NotSupported;
}
Result cuDriverGetVersion(int* version) { return answer(version, device::kDriverVersion); }
Result cuDeviceGetCount(int* count) { return answer(count, device::configured_devices()); }
Result cuDeviceGet(int* device, int ordinal) { return answer(device, ordinal, ordinal); }
Result cuCtxGetDevice(int* device) { return answer(device, device::calling_thread().device); }
Result cuDeviceGetName(char* name, int size, int device) {
  return answer_text(name, size, device::configured_model().product, device);
}
Result cuDeviceGetPCIBusId(char* id, int size, int device) {
  return answer_text(id, size, device::pci_bus_id(device + 1), device);
}
Result cuDeviceTotalMem_v2(uint64_t* bytes, int device) {
  return answer(bytes, device::configured_model().global_bytes, device);
}
Result cuDeviceCanAccessPeer(int* can, int device, int peer) {
  return is_device(peer) ? answer(can, device != peer ? 1 : 0, device) : InvalidDevice;
}

Result cuCtxGetCurrent(const void** context) {
  return answer<const void*>(context, &device::configured_model());
}

Result cuDeviceGetAttribute(int* value, int attribute, int device) {
  const std::optional<int> known = device::device_attribute(device::configured_model(), device, attribute);
  return known ? answer(value, *known, device) : InvalidValue;
}

Result cuDeviceComputeCapability(int* major, int* minor, int device) {
  const Result result = answer(major, device::configured_model().major, device);
  return result != Success ? result : answer(minor, device::configured_model().minor);
}

Result cuDeviceGetUuid(char* uuid, int device) {
  const Result result = answer(uuid, '\0', device);
  if (result == Success) device::write_device_uuid(device::configured_model(), device, uuid);
  return result;
}

Result cuDeviceGetUuid_v2(char* uuid, int device) { return cuDeviceGetUuid(uuid, device); }

Result cuMemGetInfo_v2(uint64_t* free_bytes, uint64_t* total_bytes) {
  device::enter_core(__func__, device::AfterFault::Works, [&](device::Context& context) {
    answer(free_bytes, context.platform.memory().free_bytes(context.device()));
  });
  answer(total_bytes, device::configured_model().global_bytes);
  return Success;
}

Result cuGetErrorName(int error, const char** name) {
  return answer_error(name, error, {"CUDA_SUCCESS", "CUDA_ERROR_INVALID_VALUE", "CUDA_ERROR_INVALID_DEVICE"});
}

Result cuGetErrorString(int error, const char** text) {
  return answer_error(text, error, {"no error", "invalid argument", "invalid device ordinal"});
}

}  // extern "C"
