// Copies and memsets.
#include "cuda/driver_api/driver_call.hpp"

namespace warpfuzz::driver_api {
namespace {

using MaybeStream = std::optional<CUstream>;

cudaError_t copy_bytes(std::string_view function, void* to, const void* from, size_t size,
                       cudaMemcpyKind kind, MaybeStream stream = {}) {
  return by_runtime(function, Needs::NoContext, [&] {
    return stream ? cudaMemcpyAsync(to, from, size, kind, *stream) : cudaMemcpy(to, from, size, kind);
  });
}

cudaError_t copy_between(std::string_view function, void* to, CUcontext to_context, const void* from,
                         CUcontext from_context, size_t size, MaybeStream stream = {}) {
  for (CUcontext side : {to_context, from_context}) {
    int device = 0;
    if (const cudaError_t error =
            by_runtime(function, Needs::NoContext, [&] { return find_device(side, device); }))
      return error;
  }
  return copy_bytes(function, to, from, size, cudaMemcpyDeviceToDevice, stream);
}

cudaError_t copy_box(std::string_view function, const CUDA_MEMCPY3D* copy, MaybeStream stream = {}) {
  return by_runtime(function, Needs::NoContext, [&] {
    if (copy == nullptr) return invalid_value();
    const cudaMemcpy3DParms parameters = runtime_form(*copy);
    return stream ? cudaMemcpy3DAsync(&parameters, *stream) : cudaMemcpy3D(&parameters);
  });
}

cudaError_t copy_rows(std::string_view function, const CUDA_MEMCPY2D* rows, MaybeStream stream = {}) {
  if (rows == nullptr) return copy_box(function, nullptr);
  const CUDA_MEMCPY3D box = {.srcXInBytes = rows->srcXInBytes,
                             .srcY = rows->srcY,
                             .srcMemoryType = rows->srcMemoryType,
                             .srcHost = rows->srcHost,
                             .srcDevice = rows->srcDevice,
                             .srcArray = rows->srcArray,
                             .srcPitch = rows->srcPitch,
                             .dstXInBytes = rows->dstXInBytes,
                             .dstY = rows->dstY,
                             .dstMemoryType = rows->dstMemoryType,
                             .dstHost = rows->dstHost,
                             .dstDevice = rows->dstDevice,
                             .dstArray = rows->dstArray,
                             .dstPitch = rows->dstPitch,
                             .WidthInBytes = rows->WidthInBytes,
                             .Height = rows->Height,
                             .Depth = 1};
  return copy_box(function, &box, stream);
}

/// One side of a copy from or to a one-dimensional array.
struct RowSide {
  CUmemorytype type;
  void* pointer_or_array;
  size_t offset = 0;
};

cudaError_t copy_row(std::string_view function, RowSide to, RowSide from, size_t size,
                     MaybeStream stream = {}) {
  const CUDA_MEMCPY2D row = {.srcXInBytes = from.offset,
                             .srcMemoryType = from.type,
                             .srcHost = from.pointer_or_array,
                             .srcDevice = address_of(from.pointer_or_array),
                             .srcArray = static_cast<CUarray>(from.pointer_or_array),
                             .dstXInBytes = to.offset,
                             .dstMemoryType = to.type,
                             .dstHost = to.pointer_or_array,
                             .dstDevice = address_of(to.pointer_or_array),
                             .dstArray = static_cast<CUarray>(to.pointer_or_array),
                             .WidthInBytes = size,
                             .Height = 1};
  return copy_rows(function, &row, stream);
}

template <class Element>
cudaError_t fill_rows(std::string_view function, void* to, size_t pitch, Element value, size_t width,
                      size_t height, MaybeStream stream = {}) {
  return by_runtime(function, Needs::NoContext,
                    [&] { return fill_elements({to, pitch, value, sizeof value, width, height}, stream); });
}

cudaMemcpyKind kind_between(CUmemorytype to, CUmemorytype from) {
  const auto is_valid = [](CUmemorytype type) {
    return type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED;
  };
  if (!is_valid(to) || !is_valid(from)) return static_cast<cudaMemcpyKind>(cudaMemcpyDefault + 1);
  const auto is_device = [](CUmemorytype type) {
    return type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_ARRAY;
  };
  if (is_device(to)) return is_device(from) ? cudaMemcpyDeviceToDevice : cudaMemcpyHostToDevice;
  return is_device(from) ? cudaMemcpyDeviceToHost : cudaMemcpyDefault;
}

}  // namespace

cudaMemcpy3DParms runtime_form(const CUDA_MEMCPY3D& copy) {
  const auto pointer = [](CUmemorytype type, const void* host, CUdeviceptr device) {
    return pointer_to(type == CU_MEMORYTYPE_ARRAY  ? 0
                      : type == CU_MEMORYTYPE_HOST ? address_of(host)
                                                   : device);
  };
  const auto array = [](CUmemorytype type, CUarray handle) {
    return type == CU_MEMORYTYPE_ARRAY ? reinterpret_cast<cudaArray_t>(handle) : nullptr;
  };
  return {
      .srcArray = array(copy.srcMemoryType, copy.srcArray),
      .srcPos = {copy.srcXInBytes, copy.srcY, copy.srcZ},
      .srcPtr = {pointer(copy.srcMemoryType, copy.srcHost, copy.srcDevice), copy.srcPitch, 0, copy.srcHeight},
      .dstArray = array(copy.dstMemoryType, copy.dstArray),
      .dstPos = {copy.dstXInBytes, copy.dstY, copy.dstZ},
      .dstPtr = {pointer(copy.dstMemoryType, copy.dstHost, copy.dstDevice), copy.dstPitch, 0, copy.dstHeight},
      .extent = {copy.WidthInBytes, copy.Height, copy.Depth},
      .kind = kind_between(copy.dstMemoryType, copy.srcMemoryType)};
}

WARPFUZZ_DRIVER(cuMemcpy, void* to, const void* from, size_t size) {
  return copy_bytes(__func__, to, from, size, cudaMemcpyDefault);
}
WARPFUZZ_DRIVER(cuMemcpyAsync, void* to, const void* from, size_t size, CUstream stream) {
  return copy_bytes(__func__, to, from, size, cudaMemcpyDefault, stream);
}

WARPFUZZ_DRIVER(cuMemcpyHtoD_v2, void* to, const void* from, size_t size) {
  return copy_bytes(__func__, to, from, size, cudaMemcpyHostToDevice);
}
WARPFUZZ_DRIVER(cuMemcpyHtoDAsync_v2, void* to, const void* from, size_t size, CUstream stream) {
  return copy_bytes(__func__, to, from, size, cudaMemcpyHostToDevice, stream);
}

WARPFUZZ_DRIVER(cuMemcpyDtoH_v2, void* to, const void* from, size_t size) {
  return copy_bytes(__func__, to, from, size, cudaMemcpyDeviceToHost);
}
WARPFUZZ_DRIVER(cuMemcpyDtoHAsync_v2, void* to, const void* from, size_t size, CUstream stream) {
  return copy_bytes(__func__, to, from, size, cudaMemcpyDeviceToHost, stream);
}

WARPFUZZ_DRIVER(cuMemcpyDtoD_v2, void* to, const void* from, size_t size) {
  return copy_bytes(__func__, to, from, size, cudaMemcpyDeviceToDevice);
}
WARPFUZZ_DRIVER(cuMemcpyDtoDAsync_v2, void* to, const void* from, size_t size, CUstream stream) {
  return copy_bytes(__func__, to, from, size, cudaMemcpyDeviceToDevice, stream);
}

WARPFUZZ_DRIVER(cuMemcpyPeer, void* to, CUcontext to_context, const void* from, CUcontext from_context,
                size_t size) {
  return copy_between(__func__, to, to_context, from, from_context, size);
}
WARPFUZZ_DRIVER(cuMemcpyPeerAsync, void* to, CUcontext to_context, const void* from, CUcontext from_context,
                size_t size, CUstream stream) {
  return copy_between(__func__, to, to_context, from, from_context, size, stream);
}

WARPFUZZ_DRIVER(cuMemcpyHtoA_v2, CUarray to, size_t to_offset, void* from, size_t size) {
  return copy_row(__func__, {CU_MEMORYTYPE_ARRAY, to, to_offset}, {CU_MEMORYTYPE_HOST, from}, size);
}
WARPFUZZ_DRIVER(cuMemcpyHtoAAsync_v2, CUarray to, size_t to_offset, void* from, size_t size,
                CUstream stream) {
  return copy_row(__func__, {CU_MEMORYTYPE_ARRAY, to, to_offset}, {CU_MEMORYTYPE_HOST, from}, size, stream);
}
WARPFUZZ_DRIVER(cuMemcpyAtoH_v2, void* to, CUarray from, size_t from_offset, size_t size) {
  return copy_row(__func__, {CU_MEMORYTYPE_HOST, to}, {CU_MEMORYTYPE_ARRAY, from, from_offset}, size);
}
WARPFUZZ_DRIVER(cuMemcpyAtoHAsync_v2, void* to, CUarray from, size_t from_offset, size_t size,
                CUstream stream) {
  return copy_row(__func__, {CU_MEMORYTYPE_HOST, to}, {CU_MEMORYTYPE_ARRAY, from, from_offset}, size, stream);
}
WARPFUZZ_DRIVER(cuMemcpyDtoA_v2, CUarray to, size_t to_offset, void* from, size_t size) {
  return copy_row(__func__, {CU_MEMORYTYPE_ARRAY, to, to_offset}, {CU_MEMORYTYPE_DEVICE, from}, size);
}
WARPFUZZ_DRIVER(cuMemcpyAtoD_v2, void* to, CUarray from, size_t from_offset, size_t size) {
  return copy_row(__func__, {CU_MEMORYTYPE_DEVICE, to}, {CU_MEMORYTYPE_ARRAY, from, from_offset}, size);
}
WARPFUZZ_DRIVER(cuMemcpyAtoA_v2, CUarray to, size_t to_offset, CUarray from, size_t from_offset,
                size_t size) {
  return copy_row(__func__, {CU_MEMORYTYPE_ARRAY, to, to_offset}, {CU_MEMORYTYPE_ARRAY, from, from_offset},
                  size);
}

WARPFUZZ_DRIVER(cuMemcpy2D_v2, const CUDA_MEMCPY2D* copy) { return copy_rows(__func__, copy); }
WARPFUZZ_DRIVER(cuMemcpy2DAsync_v2, const CUDA_MEMCPY2D* copy, CUstream stream) {
  return copy_rows(__func__, copy, stream);
}
WARPFUZZ_DRIVER(cuMemcpy2DUnaligned_v2, const CUDA_MEMCPY2D* copy) { return copy_rows(__func__, copy); }

WARPFUZZ_DRIVER(cuMemcpy3D_v2, const CUDA_MEMCPY3D* copy) { return copy_box(__func__, copy); }
WARPFUZZ_DRIVER(cuMemcpy3DAsync_v2, const CUDA_MEMCPY3D* copy, CUstream stream) {
  return copy_box(__func__, copy, stream);
}

// `CUDA_MEMCPY3D_PEER` has its contexts in the fields that `CUDA_MEMCPY3D` reserves.
WARPFUZZ_DRIVER(cuMemcpy3DPeer, const CUDA_MEMCPY3D* copy) { return copy_box(__func__, copy); }
WARPFUZZ_DRIVER(cuMemcpy3DPeerAsync, const CUDA_MEMCPY3D* copy, CUstream stream) {
  return copy_box(__func__, copy, stream);
}

WARPFUZZ_DRIVER(cuMemsetD8_v2, void* to, uint8_t value, size_t count) {
  return fill_rows(__func__, to, 0, value, count, 1);
}
WARPFUZZ_DRIVER(cuMemsetD8Async, void* to, uint8_t value, size_t count, CUstream stream) {
  return fill_rows(__func__, to, 0, value, count, 1, stream);
}

WARPFUZZ_DRIVER(cuMemsetD16_v2, void* to, uint16_t value, size_t count) {
  return fill_rows(__func__, to, 0, value, count, 1);
}
WARPFUZZ_DRIVER(cuMemsetD16Async, void* to, uint16_t value, size_t count, CUstream stream) {
  return fill_rows(__func__, to, 0, value, count, 1, stream);
}

WARPFUZZ_DRIVER(cuMemsetD32_v2, void* to, uint32_t value, size_t count) {
  return fill_rows(__func__, to, 0, value, count, 1);
}
WARPFUZZ_DRIVER(cuMemsetD32Async, void* to, uint32_t value, size_t count, CUstream stream) {
  return fill_rows(__func__, to, 0, value, count, 1, stream);
}

WARPFUZZ_DRIVER(cuMemsetD2D8_v2, void* to, size_t pitch, uint8_t value, size_t width, size_t height) {
  return fill_rows(__func__, to, pitch, value, width, height);
}
WARPFUZZ_DRIVER(cuMemsetD2D8Async, void* to, size_t pitch, uint8_t value, size_t width, size_t height,
                CUstream stream) {
  return fill_rows(__func__, to, pitch, value, width, height, stream);
}

WARPFUZZ_DRIVER(cuMemsetD2D16_v2, void* to, size_t pitch, uint16_t value, size_t width, size_t height) {
  return fill_rows(__func__, to, pitch, value, width, height);
}
WARPFUZZ_DRIVER(cuMemsetD2D16Async, void* to, size_t pitch, uint16_t value, size_t width, size_t height,
                CUstream stream) {
  return fill_rows(__func__, to, pitch, value, width, height, stream);
}

WARPFUZZ_DRIVER(cuMemsetD2D32_v2, void* to, size_t pitch, uint32_t value, size_t width, size_t height) {
  return fill_rows(__func__, to, pitch, value, width, height);
}
WARPFUZZ_DRIVER(cuMemsetD2D32Async, void* to, size_t pitch, uint32_t value, size_t width, size_t height,
                CUstream stream) {
  return fill_rows(__func__, to, pitch, value, width, height, stream);
}

}  // namespace warpfuzz::driver_api
