// Stream-ordered memory, and the pools that it comes from.
#include "cuda/runtime_api/api.hpp"

namespace warpfuzz::runtime::api {
namespace {

/// Without `pool`, from the device's current one.
cudaError_t allocate_in_stream(std::string_view api, void** pointer, size_t size,
                               std::optional<cudaMemPool_t> pool, cudaStream_t handle) {
  return device_call(api, [&](Context& context) {
    required(pointer) = nullptr;
    const bool captured = context.streams.stream(handle).capture != nullptr;
    cudaMemPool_t source = pool.value_or(context.pools.current);
    context.pools.require_live(source);
    if (size == 0) return;
    const DeviceAddress base = context.device.memory().allocate(size, context.call());
    if (!captured) context.pools.add(source, base, size);
    submit(context, handle,
           PoolEvent{base, size, false, captured ? context.graph_memory.lease(base) : nullptr});
    *pointer = pointer_to(base);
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

uint64_t bytes_of(const Pools::Pool& pool, cudaMemPoolAttr attribute) {
  if (attribute == cudaMemPoolAttrReleaseThreshold) return pool.release_threshold;
  if (is_high_mark(attribute)) return pool.most_used_bytes;
  require(attribute == cudaMemPoolAttrUsedMemCurrent || attribute == cudaMemPoolAttrReservedMemCurrent);
  return pool.used_bytes;
}

}  // namespace

bool is_pool_of_the_device(const cudaMemPoolProps& properties) {
  return properties.allocType == cudaMemAllocationTypePinned &&
         properties.location.type == cudaMemLocationTypeDevice && properties.location.id == 0;
}

PoolEvent make_free(Context& context, const void* pointer, bool in_graph) {
  const DeviceAddress base = address_of(pointer);
  const uint64_t size = context.device.memory().check_free(base, false, context.call());
  require(context.device.memory().space_of(base) == Space::Device, cudaErrorNotSupported);
  std::shared_ptr<void> lease = context.graph_memory.defer_free(base, context.call());
  require(lease != nullptr || !in_graph);
  return {base, size, true, std::move(lease)};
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
    const Call call = context.call();
    const PoolEvent event = make_free(context, pointer, context.streams.stream(handle).capture != nullptr);
    submit(context, handle, event);
    if (event.lease == nullptr) context.device.release(event.base, call);
    context.pools.remove(event.base);
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return device_call(__func__, [&](Context&) {
    require_device(device);
    required(pool) = Pools::default_handle();
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return device_call(__func__, [&](Context& context) {
    require_device(device);
    required(pool) = context.pools.current;
  });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return device_call(__func__, [&](Context& context) {
    require_device(device);
    context.pools.require_live(pool);
    context.pools.current = pool;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  if (properties != nullptr && (properties->location.type != cudaMemLocationTypeDevice ||
                                properties->allocType > cudaMemAllocationTypePinned)) {
    return refuse_call("cudaMemPoolCreate for managed memory, or memory outside the device");
  }
  return device_call(__func__, [&](Context& context) {
    require(is_pool_of_the_device(required(properties)));
    required(pool) = static_cast<cudaMemPool_t>(new_handle());
    context.pools.create(*pool);
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return device_call(__func__, [&](Context& context) { context.pools.destroy(pool); });
}

/// The one device can always read and write its pools.
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* grants, size_t count) {
  return device_call(__func__, [&](Context& context) {
    context.pools.require_live(pool);
    require(grants != nullptr || count == 0);
    for (const cudaMemAccessDesc& grant : std::span(grants, count)) {
      require_device(grant.location.id);
      require(grant.location.type == cudaMemLocationTypeDevice &&
              grant.flags == cudaMemAccessFlagsProtReadWrite);
    }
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

}  // extern "C"

}  // namespace warpfuzz::runtime::api
