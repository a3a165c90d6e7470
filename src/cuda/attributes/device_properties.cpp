#include <driver_types.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "cuda/attributes/attributes.hpp"

namespace warpfuzz::device {
namespace {

enum class Type : uint8_t { Int, Size, IntUntil12 };

struct Field {
  int attribute = 0;
  Type type = Type::Int;
};

constexpr int kCooperativeMultiDeviceLaunch = 96;

/// The fields of `cudaDeviceProp` that follow `totalGlobalMem`, in order. The rest are zero.
constexpr auto kFields = std::to_array<Field>({
    {cudaDevAttrMaxSharedMemoryPerBlock, Type::Size},
    {cudaDevAttrMaxRegistersPerBlock},
    {cudaDevAttrWarpSize},
    {cudaDevAttrMaxPitch, Type::Size},
    {cudaDevAttrMaxThreadsPerBlock},
    {cudaDevAttrMaxBlockDimX},
    {cudaDevAttrMaxBlockDimY},
    {cudaDevAttrMaxBlockDimZ},
    {cudaDevAttrMaxGridDimX},
    {cudaDevAttrMaxGridDimY},
    {cudaDevAttrMaxGridDimZ},
    {cudaDevAttrClockRate, Type::IntUntil12},
    {cudaDevAttrTotalConstantMemory, Type::Size},
    {cudaDevAttrComputeCapabilityMajor},
    {cudaDevAttrComputeCapabilityMinor},
    {cudaDevAttrTextureAlignment, Type::Size},
    {cudaDevAttrTexturePitchAlignment, Type::Size},
    {cudaDevAttrGpuOverlap, Type::IntUntil12},
    {cudaDevAttrMultiProcessorCount},
    {cudaDevAttrKernelExecTimeout, Type::IntUntil12},
    {cudaDevAttrIntegrated},
    {cudaDevAttrCanMapHostMemory},
    {cudaDevAttrComputeMode, Type::IntUntil12},
    {cudaDevAttrMaxTexture1DWidth},
    {cudaDevAttrMaxTexture1DMipmappedWidth},
    {cudaDevAttrMaxTexture1DLinearWidth, Type::IntUntil12},
    {cudaDevAttrMaxTexture2DWidth},
    {cudaDevAttrMaxTexture2DHeight},
    {cudaDevAttrMaxTexture2DMipmappedWidth},
    {cudaDevAttrMaxTexture2DMipmappedHeight},
    {cudaDevAttrMaxTexture2DLinearWidth},
    {cudaDevAttrMaxTexture2DLinearHeight},
    {cudaDevAttrMaxTexture2DLinearPitch},
    {cudaDevAttrMaxTexture2DGatherWidth},
    {cudaDevAttrMaxTexture2DGatherHeight},
    {cudaDevAttrMaxTexture3DWidth},
    {cudaDevAttrMaxTexture3DHeight},
    {cudaDevAttrMaxTexture3DDepth},
    {cudaDevAttrMaxTexture3DWidthAlt},
    {cudaDevAttrMaxTexture3DHeightAlt},
    {cudaDevAttrMaxTexture3DDepthAlt},
    {cudaDevAttrMaxTextureCubemapWidth},
    {cudaDevAttrMaxTexture1DLayeredWidth},
    {cudaDevAttrMaxTexture1DLayeredLayers},
    {cudaDevAttrMaxTexture2DLayeredWidth},
    {cudaDevAttrMaxTexture2DLayeredHeight},
    {cudaDevAttrMaxTexture2DLayeredLayers},
    {cudaDevAttrMaxTextureCubemapLayeredWidth},
    {cudaDevAttrMaxTextureCubemapLayeredLayers},
    {cudaDevAttrMaxSurface1DWidth},
    {cudaDevAttrMaxSurface2DWidth},
    {cudaDevAttrMaxSurface2DHeight},
    {cudaDevAttrMaxSurface3DWidth},
    {cudaDevAttrMaxSurface3DHeight},
    {cudaDevAttrMaxSurface3DDepth},
    {cudaDevAttrMaxSurface1DLayeredWidth},
    {cudaDevAttrMaxSurface1DLayeredLayers},
    {cudaDevAttrMaxSurface2DLayeredWidth},
    {cudaDevAttrMaxSurface2DLayeredHeight},
    {cudaDevAttrMaxSurface2DLayeredLayers},
    {cudaDevAttrMaxSurfaceCubemapWidth},
    {cudaDevAttrMaxSurfaceCubemapLayeredWidth},
    {cudaDevAttrMaxSurfaceCubemapLayeredLayers},
    {cudaDevAttrSurfaceAlignment, Type::Size},
    {cudaDevAttrConcurrentKernels},
    {cudaDevAttrEccEnabled},
    {cudaDevAttrPciBusId},
    {cudaDevAttrPciDeviceId},
    {cudaDevAttrPciDomainId},
    {cudaDevAttrTccDriver},
    {cudaDevAttrAsyncEngineCount},
    {cudaDevAttrUnifiedAddressing},
    {cudaDevAttrMemoryClockRate, Type::IntUntil12},
    {cudaDevAttrGlobalMemoryBusWidth},
    {cudaDevAttrL2CacheSize},
    {cudaDevAttrMaxPersistingL2CacheSize},
    {cudaDevAttrMaxThreadsPerMultiProcessor},
    {cudaDevAttrStreamPrioritiesSupported},
    {cudaDevAttrGlobalL1CacheSupported},
    {cudaDevAttrLocalL1CacheSupported},
    {cudaDevAttrMaxSharedMemoryPerMultiprocessor, Type::Size},
    {cudaDevAttrMaxRegistersPerMultiprocessor},
    {cudaDevAttrManagedMemory},
    {cudaDevAttrIsMultiGpuBoard},
    {cudaDevAttrMultiGpuBoardGroupID},
    {cudaDevAttrHostNativeAtomicSupported},
    {cudaDevAttrSingleToDoublePrecisionPerfRatio, Type::IntUntil12},
    {cudaDevAttrPageableMemoryAccess},
    {cudaDevAttrConcurrentManagedAccess},
    {cudaDevAttrComputePreemptionSupported},
    {cudaDevAttrCanUseHostPointerForRegisteredMem},
    {cudaDevAttrCooperativeLaunch},
    {kCooperativeMultiDeviceLaunch, Type::IntUntil12},
    {cudaDevAttrMaxSharedMemoryPerBlockOptin, Type::Size},
    {cudaDevAttrPageableMemoryAccessUsesHostPageTables},
    {cudaDevAttrDirectManagedMemAccessFromHost},
    {cudaDevAttrMaxBlocksPerMultiprocessor},
    {cudaDevAttrMaxAccessPolicyWindowSize},
    {cudaDevAttrReservedSharedMemoryPerBlock, Type::Size},
    {cudaDevAttrHostRegisterSupported},
    {cudaDevAttrSparseCudaArraySupported},
    {cudaDevAttrHostRegisterReadOnlySupported},
    {cudaDevAttrTimelineSemaphoreInteropSupported},
    {cudaDevAttrMemoryPoolsSupported},
    {cudaDevAttrGPUDirectRDMASupported},
    {cudaDevAttrGPUDirectRDMAFlushWritesOptions},
    {cudaDevAttrGPUDirectRDMAWritesOrdering},
    {cudaDevAttrMemoryPoolSupportedHandleTypes},
    {cudaDevAttrDeferredMappingCudaArraySupported},
    {cudaDevAttrIpcEventSupport},
    {cudaDevAttrClusterLaunch},
});

size_t structure_size(int cuda_major) { return cuda_major >= 13 ? 1008 : 1032; }

/// Writes `value` at the next aligned offset, and returns its end.
template <class Value>
size_t append(char* structure, size_t offset, Value value) {
  offset = (offset + sizeof(Value) - 1) / sizeof(Value) * sizeof(Value);
  std::memcpy(structure + offset, &value, sizeof(Value));
  return offset + sizeof(Value);
}

}  // namespace

void write_device_uuid(const DeviceModel& model, int device, char* uuid) {
  const std::string text = "warpfuzz" + std::string(model.name);
  std::fill_n(uuid, sizeof(cudaUUID_t), '\0');
  text.copy(uuid, sizeof(cudaUUID_t) - 1);
  uuid[sizeof(cudaUUID_t) - 1] = static_cast<char>(device);
}

void write_device_properties(const DeviceModel& model, int device, int cuda_major, void* properties,
                             std::span<const int> real) {
  char* structure = static_cast<char*>(properties);
  std::fill_n(structure, structure_size(cuda_major), '\0');
  model.product.copy(structure, sizeof(cudaDeviceProp::name) - 1);
  write_device_uuid(model, device, structure + offsetof(cudaDeviceProp, uuid));
  size_t offset = append<size_t>(structure, offsetof(cudaDeviceProp, totalGlobalMem), model.global_bytes);
  for (const Field& field : kFields) {
    if (field.type == Type::IntUntil12 && cuda_major >= 13) continue;
    const int value = device_attribute(model, device, field.attribute, real).value_or(0);
    offset = field.type == Type::Size ? append<size_t>(structure, offset, value)
                                      : append(structure, offset, value);
  }
}

}  // namespace warpfuzz::device
