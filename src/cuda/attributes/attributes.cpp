#include "cuda/attributes/attributes.hpp"

#include <driver_types.h>

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace warpfuzz::device {
namespace {

constexpr int kLastAttribute = 147;
// Only the driver API has names for these.
constexpr int kVirtualMemorySupported = 102;
constexpr int kCompressionSupported = 107;

/// What every model shares. The figures for clocks, caches and textures are an H200's.
constexpr auto kFixedAttributes = std::to_array<std::pair<int, int>>({
    {cudaDevAttrTotalConstantMemory, 65536},
    {cudaDevAttrWarpSize, 32},
    {cudaDevAttrMaxPitch, 0x7fffffff},
    {cudaDevAttrMaxRegistersPerBlock, 65536},
    {cudaDevAttrMaxRegistersPerMultiprocessor, 65536},
    {cudaDevAttrClockRate, 1'980'000},
    {cudaDevAttrMemoryClockRate, 3'201'000},
    {cudaDevAttrGlobalMemoryBusWidth, 6016},
    {cudaDevAttrL2CacheSize, 60 << 20},
    {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
    {cudaDevAttrTextureAlignment, 512},
    {cudaDevAttrTexturePitchAlignment, 32},
    {cudaDevAttrSurfaceAlignment, 512},
    {cudaDevAttrAsyncEngineCount, 3},
    {cudaDevAttrGpuOverlap, 1},
    {cudaDevAttrCanMapHostMemory, 1},
    {cudaDevAttrConcurrentKernels, 1},
    {cudaDevAttrUnifiedAddressing, 1},
    {cudaDevAttrStreamPrioritiesSupported, 1},
    {cudaDevAttrGlobalL1CacheSupported, 1},
    {cudaDevAttrLocalL1CacheSupported, 1},
    {cudaDevAttrManagedMemory, 1},
    {cudaDevAttrCanUseHostPointerForRegisteredMem, 1},
    {cudaDevAttrHostRegisterSupported, 1},
    {cudaDevAttrHostRegisterReadOnlySupported, 1},
    {cudaDevAttrMemoryPoolsSupported, 1},
    {kVirtualMemorySupported, 1},
    {cudaDevAttrMaxTexture1DWidth, 131072},
    {cudaDevAttrMaxTexture1DMipmappedWidth, 32768},
    {cudaDevAttrMaxTexture1DLinearWidth, 268435456},
    {cudaDevAttrMaxTexture2DWidth, 131072},
    {cudaDevAttrMaxTexture2DHeight, 65536},
    {cudaDevAttrMaxTexture2DMipmappedWidth, 32768},
    {cudaDevAttrMaxTexture2DMipmappedHeight, 32768},
    {cudaDevAttrMaxTexture2DLinearWidth, 131072},
    {cudaDevAttrMaxTexture2DLinearHeight, 65000},
    {cudaDevAttrMaxTexture2DLinearPitch, 2097120},
    {cudaDevAttrMaxTexture2DGatherWidth, 32768},
    {cudaDevAttrMaxTexture2DGatherHeight, 32768},
    {cudaDevAttrMaxTexture3DWidth, 16384},
    {cudaDevAttrMaxTexture3DHeight, 16384},
    {cudaDevAttrMaxTexture3DDepth, 16384},
    {cudaDevAttrMaxTexture3DWidthAlt, 8192},
    {cudaDevAttrMaxTexture3DHeightAlt, 8192},
    {cudaDevAttrMaxTexture3DDepthAlt, 32768},
    {cudaDevAttrMaxTextureCubemapWidth, 32768},
    {cudaDevAttrMaxTexture1DLayeredWidth, 32768},
    {cudaDevAttrMaxTexture1DLayeredLayers, 2048},
    {cudaDevAttrMaxTexture2DLayeredWidth, 32768},
    {cudaDevAttrMaxTexture2DLayeredHeight, 32768},
    {cudaDevAttrMaxTexture2DLayeredLayers, 2048},
    {cudaDevAttrMaxTextureCubemapLayeredWidth, 32768},
    {cudaDevAttrMaxTextureCubemapLayeredLayers, 2046},
    {cudaDevAttrMaxSurface1DWidth, 32768},
    {cudaDevAttrMaxSurface2DWidth, 131072},
    {cudaDevAttrMaxSurface2DHeight, 65536},
    {cudaDevAttrMaxSurface3DWidth, 16384},
    {cudaDevAttrMaxSurface3DHeight, 16384},
    {cudaDevAttrMaxSurface3DDepth, 16384},
    {cudaDevAttrMaxSurface1DLayeredWidth, 32768},
    {cudaDevAttrMaxSurface1DLayeredLayers, 2048},
    {cudaDevAttrMaxSurface2DLayeredWidth, 32768},
    {cudaDevAttrMaxSurface2DLayeredHeight, 32768},
    {cudaDevAttrMaxSurface2DLayeredLayers, 2048},
    {cudaDevAttrMaxSurfaceCubemapWidth, 32768},
    {cudaDevAttrMaxSurfaceCubemapLayeredWidth, 32768},
    {cudaDevAttrMaxSurfaceCubemapLayeredLayers, 2046},
});

std::optional<uint32_t> modelled_attribute(const DeviceModel& model, int attribute) {
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock: return model.max_threads_per_block;
    case cudaDevAttrMaxBlockDimX: return model.max_block.x;
    case cudaDevAttrMaxBlockDimY: return model.max_block.y;
    case cudaDevAttrMaxBlockDimZ: return model.max_block.z;
    case cudaDevAttrMaxGridDimX: return model.max_grid.x;
    case cudaDevAttrMaxGridDimY: return model.max_grid.y;
    case cudaDevAttrMaxGridDimZ: return model.max_grid.z;
    case cudaDevAttrMaxSharedMemoryPerBlock: return model.shared_bytes_per_block;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return model.shared_bytes_per_block_opt_in;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return model.shared_bytes_per_multiprocessor;
    case cudaDevAttrReservedSharedMemoryPerBlock: return model.reserved_shared_bytes_per_block;
    case cudaDevAttrMultiProcessorCount: return model.multiprocessors;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return model.max_threads_per_multiprocessor;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return model.max_blocks_per_multiprocessor;
    case cudaDevAttrComputeCapabilityMajor: return model.major;
    case cudaDevAttrComputeCapabilityMinor: return model.minor;
    case cudaDevAttrConcurrentManagedAccess: return model.concurrent_managed_access;
    case cudaDevAttrMaxPersistingL2CacheSize: return model.major >= 8 ? 39321600 : 0;
    case cudaDevAttrMaxAccessPolicyWindowSize: return model.major >= 8 ? 128 << 20 : 0;
    case kCompressionSupported: return model.major >= 8;
    case cudaDevAttrClusterLaunch: return model.major >= 9;
    case cudaDevAttrComputePreemptionSupported:
    case cudaDevAttrCooperativeLaunch: return model.major >= 6;
    default: return std::nullopt;
  }
}

}  // namespace

std::string pci_bus_id(int bus) { return fmt::format("0000:{:02X}:00.0", bus); }

std::optional<int> pci_bus_in(const char* id) {
  std::string_view text = id;
  if (std::ranges::count(text, ':') == 2) text.remove_prefix(text.find(':') + 1);
  int bus = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), bus, 16);
  return error == std::errc() && *end == ':' ? std::optional(bus) : std::nullopt;
}

std::optional<int> device_attribute(const DeviceModel& model, int device, int attribute,
                                    std::span<const int> real) {
  if (attribute < 1 || attribute > kLastAttribute) return std::nullopt;
  if (static_cast<size_t>(attribute) < real.size()) return real[attribute];
  if (attribute == cudaDevAttrPciBusId) return device + 1;
  if (const auto value = modelled_attribute(model, attribute)) return static_cast<int>(*value);
  for (const auto& [key, value] : kFixedAttributes) {
    if (key == attribute) return value;
  }
  return 0;
}

}  // namespace warpfuzz::device
