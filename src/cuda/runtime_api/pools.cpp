// Stream-ordered memory, and the pools that it comes from.
#include "cuda/runtime_api/api.hpp"

namespace warpfuzz::runtime_api {
namespace {

/// Without `pool`, from the current one of the stream's device.
cudaError_t allocate_in_stream(std::string_view api, void** pointer, size_t size,
                               std::optional<cudaMemPool_t> pool, cudaStream_t handle) {
  return device_call(api, [&](Context& context) {
    required(pointer) = nullptr;
    const Stream& stream = context.stream(handle);
    cudaMemPool_t source = pool.value_or(context.pools.current_of(stream.device));
    const Pools::Pool& from = context.pools.at(source);
    if (size == 0) return;
    PoolEvent event = {.size = size};
    if (stream.capture != nullptr)
      event.of_graph = context.graph_memory.allocate(size, from.device, from.access, context.call());
    event.base = event.of_graph != nullptr ? event.of_graph->base
                                           : context.pools.allocate(source, size, context.call());
    submit(context, handle, event);
    *pointer = pointer_to(event.base);
  });
}

bool is_reuse_policy(cudaMemPoolAttr attribute) {
  return attribute == cudaMemPoolReuseFollowEventDependencies ||
         attribute == cudaMemPoolReuseAllowOpportunistic ||
         attribute == cudaMemPoolReuseAllowInternalDependencies;
}

bool is_high_mark(cudaMemPoolAttr attribute) {
  return attribute == cudaMemPoolAttrUsedMemHigh || attribute == cudaMemPoolAttrReservedMemHigh;
}

bool is_high_mark(cudaGraphMemAttributeType attribute) {
  return attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
}

uint64_t bytes_of(const Pools::Pool& pool, cudaMemPoolAttr attribute) {
  if (attribute == cudaMemPoolAttrReleaseThreshold) return pool.release_threshold;
  if (is_high_mark(attribute)) return pool.most_used_bytes;
  require(attribute == cudaMemPoolAttrUsedMemCurrent || attribute == cudaMemPoolAttrReservedMemCurrent);
  return pool.used_bytes;
}

}  // namespace

int device_of(Context& context, const cudaMemPoolProps& properties) {
  require(properties.allocType == cudaMemAllocationTypePinned &&
          properties.location.type == cudaMemLocationTypeDevice && properties.location.id >= 0 &&
          properties.location.id < context.platform.devices());
  return properties.location.id;
}

PoolEvent make_free(Context& context, const void* pointer, bool in_graph) {
  const DeviceAddress base = address_of(pointer);
  // A graph's memory comes and goes with its launches, so it is judged when the free is executed.
  if (std::shared_ptr<GraphAllocation> of_graph = context.graph_memory.find(base))
    return {base, of_graph->size, true, of_graph};
  const uint64_t size = context.platform.memory().check_free(base, false, context.call());
  require(context.platform.memory().space_of(base) == Space::Device, cudaErrorNotSupported);
  require(!in_graph);
  return {base, size, true};
}

extern "C" {

cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t stream) {
  return allocate_in_stream(__func__, pointer, size, std::nullopt, stream);
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return allocate_in_stream(__func__, pointer, size, pool, stream);
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t handle) {
  return cleanup_call(__func__, [&](Context& context) {
    if (nothing_to_free(context, pointer)) return;
    const bool is_captured = context.stream(handle).capture != nullptr;
    const PoolEvent event = make_free(context, pointer, is_captured);
    if (!is_captured) context.graph_memory.mark_freed(event.base);
    context.pools.remove(event.base);
    context.driver_contexts.disown(pointer);
    submit(context, handle, event);
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return device_call(__func__, [&](Context& context) {
    context.require_device(device);
    required(pool) = context.pools.default_of(device);
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return device_call(__func__, [&](Context& context) {
    context.require_device(device);
    required(pool) = context.pools.current_of(device);
  });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return device_call(__func__, [&](Context& context) {
    context.require_device(device);
    context.pools.set_current(device, pool);
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  if (properties != nullptr && (properties->location.type != cudaMemLocationTypeDevice ||
                                properties->allocType > cudaMemAllocationTypePinned)) {
    return refuse_call("cudaMemPoolCreate for managed memory, or memory outside the device");
  }
  return device_call(__func__, [&](Context& context) {
    require(pool != nullptr);
    *pool = context.pools.create(device_of(context, required(properties)));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return device_call(__func__, [&](Context& context) { context.pools.destroy(pool); });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* grants, size_t count) {
  return device_call(__func__, [&](Context& context) {
    context.pools.at(pool);
    require(grants != nullptr || count == 0);
    for (const cudaMemAccessDesc& grant : std::span(grants, count)) {
      context.require_device(grant.location.id);
      require(grant.location.type == cudaMemLocationTypeDevice &&
              (grant.flags == cudaMemAccessFlagsProtReadWrite || grant.flags == cudaMemAccessFlagsProtNone));
      context.pools.set_access(pool, grant.location.id, grant.flags == cudaMemAccessFlagsProtReadWrite);
    }
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool, cudaMemLocation* location) {
  return device_call(__func__, [&](Context& context) {
    require(required(location).type == cudaMemLocationTypeDevice);
    context.require_device(location->id);
    required(flags) = (context.pools.at(pool).access & granted_to(location->id)) != 0
                          ? cudaMemAccessFlagsProtReadWrite
                          : cudaMemAccessFlagsProtNone;
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return device_call(__func__, [&](Context& context) {
    Pools::Pool& pool = context.pools.at(handle);
    if (is_reuse_policy(attribute)) {
      pool.may_reuse[attribute] = required(static_cast<int*>(value));
    } else if (attribute == cudaMemPoolAttrReleaseThreshold) {
      pool.release_threshold = required(static_cast<uint64_t*>(value));
    } else {
      require(is_high_mark(attribute) && required(static_cast<uint64_t*>(value)) == 0);
      pool.most_used_bytes = pool.used_bytes;
    }
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return device_call(__func__, [&](Context& context) {
    Pools::Pool& pool = context.pools.at(handle);
    if (is_reuse_policy(attribute)) {
      required(static_cast<int*>(value)) = pool.may_reuse.try_emplace(attribute, 1).first->second;
    } else {
      required(static_cast<uint64_t*>(value)) = bytes_of(pool, attribute);
    }
  });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return device_call(__func__, [&](Context& context) {
    context.require_device(device);
    require(static_cast<unsigned>(attribute) <= cudaGraphMemAttrReservedMemHigh);
    const GraphMemory::Usage& usage = context.graph_memory.usage(device);
    required(static_cast<uint64_t*>(value)) = is_high_mark(attribute) ? usage.most_bytes : usage.bytes;
  });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return device_call(__func__, [&](Context& context) {
    context.require_device(device);
    require(is_high_mark(attribute) && required(static_cast<uint64_t*>(value)) == 0);
    GraphMemory::Usage& usage = context.graph_memory.usage(device);
    usage.most_bytes = usage.bytes;
  });
}

}  // extern "C"

}  // namespace warpfuzz::runtime_api
