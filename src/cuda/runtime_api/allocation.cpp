#include <array>

#include "cuda/runtime_api/api.hpp"

namespace warpfuzz::runtime_api {
namespace {

static_assert(kAttachToHost == cudaMemAttachHost);

constexpr size_t kPitchStep = 512;

void allocate_device(Context& context, void** pointer, size_t size) {
  required(pointer) = nullptr;
  context.streams.captures().check_unsafe_call();
  *pointer = pointer_to(context.platform.memory().allocate(size, context.device(),
                                                           memory_of(context.device()), context.call()));
  context.driver_contexts.adopt(DriverContexts::Kind::Memory, *pointer);
}

size_t allocate_pitched(Context& context, void** pointer, cudaExtent extent) {
  const size_t pitch = (extent.width + kPitchStep - 1) / kPitchStep * kPitchStep;
  size_t size = 0;
  const bool overflows = pitch < extent.width || __builtin_mul_overflow(pitch, extent.height, &size) ||
                         __builtin_mul_overflow(size, extent.depth, &size);
  allocate_device(context, pointer, overflows ? SIZE_MAX : size);
  return pitch;
}

void allocate_host(Context& context, void** pointer, size_t size, MemoryKind kind, unsigned flags) {
  required(pointer) = nullptr;
  context.streams.captures().check_unsafe_call();
  if (size == 0) return;
  HostBlock& block =
      context.platform.memory().allocate_host(size, kind, flags, context.device(), context.call());
  context.platform.checkers().managed().attach(block, {.to_host = flags == cudaMemAttachHost});
  *pointer = pointer_to(block.base());
  context.driver_contexts.adopt(DriverContexts::Kind::Memory, *pointer);
}

cudaError_t free_now(std::string_view api, void* pointer, bool pinned) {
  return cleanup_call(api, [&](Context& context) {
    if (pointer == nullptr) context.streams.captures().check_unsafe_call();
    if (!nothing_to_free(context, pointer)) context.free(address_of(pointer), pinned);
  });
}

HostBlock& live_host_block(Context& context, const void* pointer) {
  const Space space = context.platform.memory().space_of(address_of(pointer));
  require(space == Space::Pinned || space == Space::Managed);
  return *context.platform.memory().host_block(address_of(pointer));
}

void require_managed(Context& context, const void* pointer, size_t size) {
  const HostBlock& block = live_host_block(context, pointer);
  require(block.kind() == MemoryKind::Managed && size <= block.base() + block.size() - address_of(pointer));
}

}  // namespace

bool nothing_to_free(Context& context, const void* pointer) {
  const bool failed = context.platform.has_failed();
  return pointer == nullptr || (failed && !context.platform.memory().can_free(address_of(pointer)));
}

cudaError_t prefetch(const void* pointer, size_t size, cudaStream_t stream) {
  return device_call("cudaMemPrefetchAsync", [&](Context& context) {
    require_managed(context, pointer, size);
    require(context.platform.model().concurrent_managed_access, cudaErrorInvalidDevice);
    submit(context, stream, std::monostate());
  });
}

cudaError_t advise(const void* pointer, size_t size) {
  return device_call("cudaMemAdvise", [&](Context& context) { require_managed(context, pointer, size); });
}

extern "C" {

cudaError_t cudaMalloc(void** pointer, size_t size) {
  return device_call(__func__, [&](Context& context) { allocate_device(context, pointer, size); });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return device_call(__func__, [&](Context& context) {
    require(pitch != nullptr);
    *pitch = allocate_pitched(context, pointer, {width, height, 1});
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pitched, cudaExtent extent) {
  return device_call(__func__, [&](Context& context) {
    required(pitched) = {.xsize = extent.width, .ysize = extent.height};
    pitched->pitch = allocate_pitched(context, &pitched->ptr, extent);
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t size) {
  return device_call(__func__,
                     [&](Context& context) { allocate_host(context, pointer, size, MemoryKind::Pinned, 0); });
}

cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  return device_call(__func__, [&](Context& context) {
    require(flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
    allocate_host(context, pointer, size, MemoryKind::Pinned, flags);
  });
}

cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  return device_call(__func__, [&](Context& context) {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    allocate_host(context, pointer, size, MemoryKind::Managed, flags);
  });
}

cudaError_t cudaFree(void* pointer) { return free_now(__func__, pointer, false); }
cudaError_t cudaFreeHost(void* pointer) { return free_now(__func__, pointer, true); }

cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
  return device_call(__func__, [&](Context& context) {
    require(flags <= (cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory |
                      cudaHostRegisterReadOnly));
    context.streams.captures().check_unsafe_call();
    context.platform.memory().register_host(pointer, size, flags, context.device(), context.call());
    context.driver_contexts.adopt(DriverContexts::Kind::Memory, pointer);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return cleanup_call(__func__, [&](Context& context) {
    const Call call = context.call();
    context.streams.synchronize_devices(kEveryDevice, call);
    const HostBlock* block = context.platform.memory().host_block(address_of(pointer));
    require(block != nullptr, cudaErrorHostMemoryNotRegistered);
    require(block->is_registered() && block->base() == address_of(pointer));
    context.driver_contexts.disown(pointer);
    context.platform.release(block->base(), call);
  });
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* host_pointer, unsigned flags) {
  return device_call(__func__, [&](Context& context) {
    live_host_block(context, host_pointer);
    require(flags == 0);
    required(device_pointer) = host_pointer;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return device_call(__func__, [&](Context& context) {
    required(flags) = live_host_block(context, pointer).flags() | cudaHostAllocMapped;
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t handle, void* pointer, size_t size, unsigned flags) {
  return device_call(__func__, [&](Context& context) {
    const Stream& stream = context.stream(handle);
    HostBlock& block = live_host_block(context, pointer);
    require(block.kind() == MemoryKind::Managed && block.base() == address_of(pointer) &&
            (size == 0 || size == block.size()));
    const bool single = flags == cudaMemAttachSingle && stream.kind != StreamKind::Legacy;
    require(single || flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    context.platform.checkers().managed().attach(
        block, {flags == cudaMemAttachHost, single ? std::optional(stream.queue) : std::nullopt});
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return device_call(__func__, [&](Context& context) {
    constexpr std::array kTypes = {cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeManaged,
                                   cudaMemoryTypeDevice};
    const Space space = context.platform.memory().space_of(address_of(pointer));
    // Field by field, since CUDA 12's structure is shorter than CUDA 13's.
    required(attributes).type = kTypes.at(static_cast<size_t>(space));
    attributes->device = space == Space::Pageable
                             ? cudaInvalidDeviceId
                             : context.platform.memory().device_of(address_of(pointer)).value_or(0);
    attributes->devicePointer = space == Space::Pageable ? nullptr : const_cast<void*>(pointer);
    attributes->hostPointer = space == Space::Device ? nullptr : const_cast<void*>(pointer);
  });
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return device_call(__func__, [&](Context& context) {
    set_if_wanted(free_bytes, context.platform.memory().free_bytes(context.device()));
    set_if_wanted(total_bytes, context.platform.model().global_bytes);
  });
}

}  // extern "C"

}  // namespace warpfuzz::runtime_api
