// A libcuda.so.1 for tests, with the functions that the GPU back end calls. EMULATED_GPUS sets how many cards
// it has, and each process appends the one that it opens to the file that EMULATED_GPU_LOG names.

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "cuda/attributes/attributes.hpp"
#include "gpu/emulated_card.hpp"
#include "support/errors.hpp"
#include "support/ptx_image.hpp"

using warpfuzz::testing::EmulatedCard;
using warpfuzz::testing::PtxImage;

// NOLINTNEXTLINE(readability-identifier-naming): the driver's opaque type.
struct CUlinkState_st {
  static constexpr uint32_t kMagic = 0x6b6e696c;

  uint32_t magic = kMagic;
  std::deque<PtxImage> units;
};

namespace {

constexpr uint32_t kImageMagic = 0xba55ed50;
constexpr int kRegisters = 64;

EmulatedCard& card() {
  static auto* const instance = new EmulatedCard;
  return *instance;
}

/// A context owns its streams and modules, so a program need not destroy them.
template <class T>
T* kept_by_context(T* object) {
  static auto* const objects = new std::vector<T*>;
  objects->push_back(object);
  return object;
}

int card_count() {
  const char* count = std::getenv("EMULATED_GPUS");
  return count == nullptr ? 1 : std::stoi(count);
}

template <class T, class Value>
CUresult answer(T* result, Value value) {
  *result = static_cast<T>(value);
  return card().error();
}

CUdeviceptr map_pages(CUdeviceptr at, size_t size, int protection) {
  return reinterpret_cast<CUdeviceptr>(
      mmap(reinterpret_cast<void*>(at), size, protection,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at != 0 ? MAP_FIXED : 0), -1, 0));
}

CUresult allocate(CUdeviceptr* base, size_t size) {
  if (card().used_bytes + size > EmulatedCard::kTotalBytes) return CUDA_ERROR_OUT_OF_MEMORY;
  card().used_bytes += size;
  card().map(*base = map_pages(0, size, PROT_READ | PROT_WRITE), size);
  return card().error();
}

CUresult fill(CUdeviceptr to, size_t pitch, uint32_t value, size_t element_bytes, size_t width, size_t height,
              CUstream stream) {
  return card().submit(stream, [=] {
    std::vector<uint8_t> row(width * element_bytes);
    for (size_t i = 0; i < row.size(); ++i) row[i] = static_cast<uint8_t>(value >> (i % element_bytes * 8));
    for (size_t y = 0; y < height; ++y)
      card().copy(to + y * pitch, reinterpret_cast<CUdeviceptr>(row.data()), row.size());
  });
}

/// `code` is PTX, a fat binary or what `cuLinkComplete` gave.
warpfuzz::ModuleId load(const void* code) {
  uint32_t magic = 0;
  std::memcpy(&magic, code, sizeof magic);
  if (magic != kImageMagic && magic != CUlinkState_st::kMagic)
    return card().emulator().load_module(PtxImage(static_cast<const char*>(code)).wrapper(), 0);
  std::vector<const void*> units;
  if (magic == CUlinkState_st::kMagic) {
    for (const PtxImage& unit : static_cast<const CUlinkState_st*>(code)->units)
      units.push_back(unit.bytes().data());
  }
  units.push_back(nullptr);
  const struct {
    uint32_t magic;
    uint32_t version;
    const void* image;
    const void* units;
  } wrapper = {0x466243b1, 2, magic == kImageMagic ? code : units.front(),
               static_cast<const void*>(units.data())};
  return card().emulator().load_module(&wrapper, 0);
}

int resident_blocks(int threads) { return std::min(32, 65536 / kRegisters / ((threads + 31) / 32 * 32)); }

CUresult launch(CUfunction function, const warpfuzz::LaunchShape& shape, CUstream stream, void** arguments,
                bool cooperative) {
  const uint64_t resident =
      uint64_t{card().model().multiprocessors} * resident_blocks(static_cast<int>(shape.block.volume()));
  if (shape.dynamic_shared_bytes > static_cast<uint64_t>(function->dynamic_shared_bytes))
    return CUDA_ERROR_INVALID_VALUE;
  if (cooperative && shape.grid.volume() > resident) return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
  const warpfuzz::KernelInfo& info = card().emulator().kernel_info(function->id);
  std::vector<std::byte> parameters(info.parameter_bytes);
  for (const warpfuzz::KernelParameter& parameter : info.parameters)
    std::memcpy(&parameters[parameter.offset], *arguments++, parameter.size);
  return card().submit(
      stream, [=, id = function->id] { card().run_kernel({id, shape, parameters, resident, cooperative}); });
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned) { return card_count() == 0 ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return answer(version, CUDA_VERSION); }
CUresult cuGetErrorName(CUresult, const char**) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuGetErrorString(CUresult, const char**) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuDeviceGetCount(int* count) { return answer(count, card_count()); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return ordinal < card_count() ? answer(device, ordinal) : CUDA_ERROR_INVALID_DEVICE;
}
CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  return answer(name + card().model().product.copy(name, size - 1), '\0');
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  if (attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) return answer(value, 1);
  const std::optional<int> known = warpfuzz::device::device_attribute(card().model(), 0, attribute);
  return known ? answer(value, *known) : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return answer(bytes, EmulatedCard::kTotalBytes); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  const char* path = std::getenv("EMULATED_GPU_LOG");
  if (std::FILE* log = path == nullptr ? nullptr : std::fopen(path, "a")) {
    std::fprintf(log, "%d\n", device);
    std::fclose(log);
  }
  return answer(context, reinterpret_cast<CUcontext>(&card()));
}
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  if (!card().emulator().set_limit(0, static_cast<warpfuzz::Limit>(limit), value))
    return CUDA_ERROR_INVALID_VALUE;
  return card().error();
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  *total = EmulatedCard::kTotalBytes;
  return answer(free, *total - card().used_bytes);
}
CUresult cuMemAlloc(CUdeviceptr* base, size_t size) { return allocate(base, size); }
CUresult cuMemAllocManaged(CUdeviceptr* base, size_t size, unsigned) { return allocate(base, size); }
CUresult cuMemHostAlloc(void** base, size_t size, unsigned) {
  return allocate(reinterpret_cast<CUdeviceptr*>(base), size);
}
CUresult cuMemFree(CUdeviceptr base) {
  const uint64_t size = card().unmap(base);
  card().used_bytes -= size;
  munmap(reinterpret_cast<void*>(base), size);
  return card().error();
}
CUresult cuMemHostRegister(void* base, size_t size, unsigned) {
  card().map(reinterpret_cast<CUdeviceptr>(base), size);
  return card().error();
}
CUresult cuMemHostUnregister(void* base) {
  card().unmap(reinterpret_cast<CUdeviceptr>(base));
  return card().error();
}

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp*,
                                       CUmemAllocationGranularity_flags) {
  return answer(bytes, EmulatedCard::kGranularity);
}
CUresult cuMemAddressReserve(CUdeviceptr* base, size_t size, size_t, CUdeviceptr, unsigned long long) {
  *base = map_pages(0, size, PROT_NONE);
  return *base == reinterpret_cast<CUdeviceptr>(MAP_FAILED) ? CUDA_ERROR_OUT_OF_MEMORY : card().error();
}
CUresult cuMemAddressFree(CUdeviceptr base, size_t size) {
  munmap(reinterpret_cast<void*>(base), size);
  return card().error();
}
CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size, const CUmemAllocationProp*,
                     unsigned long long) {
  return card().used_bytes + size > EmulatedCard::kTotalBytes ? CUDA_ERROR_OUT_OF_MEMORY
                                                              : answer(handle, size);
}
CUresult cuMemRelease(CUmemGenericAllocationHandle) { return card().error(); }
CUresult cuMemMap(CUdeviceptr base, size_t size, size_t, CUmemGenericAllocationHandle, unsigned long long) {
  card().used_bytes += size;
  map_pages(base, size, PROT_READ | PROT_WRITE);
  return card().error();
}
CUresult cuMemSetAccess(CUdeviceptr base, size_t size, const CUmemAccessDesc*, size_t) {
  card().map(base, size);
  return card().error();
}
CUresult cuMemUnmap(CUdeviceptr base, size_t size) {
  card().used_bytes -= card().unmap(base);
  map_pages(base, size, PROT_NONE);
  return card().error();
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  std::shared_ptr<std::vector<char>> staged;
  if (card().is_pageable(from) && !card().is_pageable(to)) {
    staged = std::make_shared<std::vector<char>>(reinterpret_cast<char*>(from),
                                                 reinterpret_cast<char*>(from) + size);
    from = reinterpret_cast<CUdeviceptr>(staged->data());
  }
  card().submit(stream, [to, from, size, staged] { card().copy(to, from, size); });
  return card().is_pageable(to) ? cuStreamSynchronize(stream) : card().error();
}
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  for (size_t y = 0; y < copy->Height; ++y) {
    cuMemcpyAsync(copy->dstDevice + y * copy->dstPitch, copy->srcDevice + y * copy->srcPitch,
                  copy->WidthInBytes, stream);
  }
  return card().error();
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
  return fill(to, size, value, 1, size, 1, stream);
}
CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height,
                           CUstream stream) {
  return fill(to, pitch, value, 1, width, height, stream);
}
CUresult cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height,
                            CUstream stream) {
  return fill(to, pitch, value, 2, width, height, stream);
}
CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height,
                            CUstream stream) {
  return fill(to, pitch, value, 4, width, height, stream);
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return answer(stream, kept_by_context(new CUstream_st));
}
CUresult cuStreamSynchronize(CUstream stream) { return card().run(stream, stream->submitted()); }
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return card().submit(stream, [recorded = *event] { card().run(recorded.stream, recorded.position); });
}
CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr to, cuuint32_t value, unsigned) {
  return card().submit(stream, [=] { *reinterpret_cast<volatile uint32_t*>(to) = value; });
}
CUresult cuEventCreate(CUevent* event, unsigned) { return answer(event, new CUevent_st); }
CUresult cuEventDestroy(CUevent event) {
  delete event;
  return card().error();
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  *event = {stream, stream->submitted() + 1};
  return card().submit(stream, [time = event->milliseconds] { *time = card().now(); });
}
CUresult cuEventSynchronize(CUevent event) { return card().run(event->stream, event->position); }
/// The work is done just after the first query for it.
CUresult cuEventQuery(CUevent event) {
  const bool was_done = event->stream->done >= event->position;
  const CUresult result = cuEventSynchronize(event);
  return was_done || result != CUDA_SUCCESS ? result : CUDA_ERROR_NOT_READY;
}
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return answer(milliseconds, *end->milliseconds - *start->milliseconds);
}

CUresult cuLinkCreate(unsigned, CUjit_option*, void**, CUlinkState* state) {
  return answer(state, new CUlinkState_st);
}
CUresult cuLinkAddData(CUlinkState state, CUjitInputType, void* text, size_t, const char*, unsigned,
                       CUjit_option*, void**) {
  state->units.emplace_back(static_cast<const char*>(text));
  return card().error();
}
CUresult cuLinkComplete(CUlinkState state, void** code, size_t*) { return answer(code, state); }
CUresult cuLinkDestroy(CUlinkState state) {
  delete state;
  return card().error();
}
CUresult cuModuleLoadDataEx(CUmodule* module, const void* code, unsigned, CUjit_option*, void**) {
  try {
    return answer(module, kept_by_context(new CUmod_st{load(code)}));
  } catch (const warpfuzz::Refusal&) {
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  }
}
CUresult cuModuleUnload(CUmodule module) {
  delete module;
  return card().error();
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  const std::optional<warpfuzz::KernelId> id = card().emulator().find_kernel(module->id, name);
  if (!id) return CUDA_ERROR_NOT_FOUND;
  const auto room =
      card().model().shared_bytes_per_block - card().emulator().kernel_info(*id).static_shared_bytes;
  return answer(function,
                &module->functions.try_emplace(name, CUfunc_st{*id, static_cast<int>(room)}).first->second);
}
CUresult cuModuleGetGlobal(CUdeviceptr* base, size_t* size, CUmodule module, const char* name) {
  const std::optional<warpfuzz::DeviceAddress> address = card().emulator().find_variable(module->id, name);
  if (!address) return CUDA_ERROR_NOT_FOUND;
  *size = card().emulator().find(*address)->size;
  return answer(base, *address);
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  const warpfuzz::KernelInfo& info = card().emulator().kernel_info(function->id);
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return answer(value, info.max_threads_per_block == 0 ? 1024 : info.max_threads_per_block);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return answer(value, info.static_shared_bytes);
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return answer(value, info.local_bytes);
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return answer(value, kRegisters);
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return answer(value, info.ptx_architecture);
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return answer(value, function->dynamic_shared_bytes);
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute, int value) {
  return answer(&function->dynamic_shared_bytes, value);
}
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int threads, size_t) {
  return answer(blocks, resident_blocks(threads));
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void**) {
  return launch(function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes}, stream,
                arguments, false);
}
CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void**) {
  const std::span attributes(config->attrs, config->numAttrs);
  const auto cooperative =
      std::ranges::count(attributes, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &CUlaunchAttribute::id);
  if (cooperative != config->numAttrs) return CUDA_ERROR_NOT_SUPPORTED;
  return launch(function,
                {{config->gridDimX, config->gridDimY, config->gridDimZ},
                 {config->blockDimX, config->blockDimY, config->blockDimZ},
                 config->sharedMemBytes},
                config->hStream, arguments, cooperative != 0);
}

CUresult cuTensorMapEncodeTiled(CUtensorMap* encoded, CUtensorMapDataType type, cuuint32_t rank,
                                void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* steps, CUtensorMapInterleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion,
                                CUtensorMapFloatOOBfill fill) {
  if (type > CU_TENSOR_MAP_DATA_TYPE_FLOAT32) return CUDA_ERROR_NOT_SUPPORTED;
  warpfuzz::TensorMap map{.address = reinterpret_cast<uintptr_t>(address),
                          .last_dimension = rank - 1,
                          .type = type,
                          .swizzle = swizzle,
                          .fills_with_nan = fill};
  std::copy_n(sizes, rank, map.sizes.begin());
  std::copy_n(strides, rank - 1, map.strides.begin());
  std::copy_n(box, rank, map.box.begin());
  std::copy_n(steps, rank, map.steps.begin());
  std::memcpy(encoded, &map, sizeof map);
  return CUDA_SUCCESS;
}
CUresult cuTensorMapReplaceAddress(CUtensorMap*, void*) { return CUDA_ERROR_NOT_SUPPORTED; }

}  // extern "C"
