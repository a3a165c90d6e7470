#include "cuda/driver_api/driver_call.hpp"

namespace warpfuzz::driver_api {
namespace {

cudaError_t find_pool(std::string_view function, cudaMemPool_t* pool, const cudaMemLocation* location,
                      cudaMemAllocationType type, cudaError_t (*of_device)(cudaMemPool_t*, int)) {
  return by_runtime(function, Needs::NoContext, [&] {
    if (location == nullptr) return invalid_value();
    if (location->type == cudaMemLocationTypeDevice && type == cudaMemAllocationTypePinned)
      return of_device(pool, location->id);
    return refuse_call("cuMemGetMemPool for managed memory, or memory outside the device");
  });
}

}  // namespace

WARPFUZZ_DRIVER(cuMemAlloc_v2, void** pointer, size_t size) {
  return by_runtime(__func__, Needs::Context,
                    [&] { return size == 0 ? invalid_value() : cudaMalloc(pointer, size); });
}

WARPFUZZ_DRIVER(cuMemAllocPitch_v2, void** pointer, size_t* pitch, size_t width, size_t height,
                unsigned element_bytes) {
  const bool is_valid =
      width != 0 && height != 0 && (element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
  return by_runtime(__func__, Needs::Context, [&] {
    return is_valid ? cudaMallocPitch(pointer, pitch, width, height) : invalid_value();
  });
}

WARPFUZZ_DRIVER(cuMemAllocManaged, void** pointer, size_t size, unsigned flags) {
  return by_runtime(__func__, Needs::Context,
                    [&] { return size == 0 ? invalid_value() : cudaMallocManaged(pointer, size, flags); });
}

WARPFUZZ_DRIVER(cuMemGetDefaultMemPool, cudaMemPool_t* pool, const cudaMemLocation* location,
                cudaMemAllocationType type) {
  return find_pool(__func__, pool, location, type, cudaDeviceGetDefaultMemPool);
}

WARPFUZZ_DRIVER(cuMemGetMemPool, cudaMemPool_t* pool, const cudaMemLocation* location,
                cudaMemAllocationType type) {
  return find_pool(__func__, pool, location, type, cudaDeviceGetMemPool);
}

WARPFUZZ_DRIVER(cuMemPrefetchAsync, const void* pointer, size_t size, int /*device*/, CUstream stream) {
  return by_runtime(__func__, Needs::NoContext, [&] { return prefetch(pointer, size, stream); });
}

WARPFUZZ_DRIVER(cuMemPrefetchAsync_v2, const void* pointer, size_t size, cudaMemLocation /*place*/,
                unsigned /*flags*/, CUstream stream) {
  return driver_cuMemPrefetchAsync(pointer, size, 0, stream);
}

WARPFUZZ_SAME_AS(cuMemAdvise, advise, 2, NoContext)
WARPFUZZ_SAME_AS(cuMemAdvise_v2, advise, 2, NoContext)
WARPFUZZ_SAME_AS(cuMemFree_v2, cudaFree, 1, NoContext)
WARPFUZZ_SAME_AS(cuMemGetInfo_v2, cudaMemGetInfo, 2, Context)
WARPFUZZ_SAME_AS(cuMemAllocHost_v2, cudaMallocHost, 2, Context)
WARPFUZZ_SAME_AS(cuMemHostAlloc, cudaHostAlloc, 3, Context)
WARPFUZZ_SAME_AS(cuMemFreeHost, cudaFreeHost, 1, NoContext)
WARPFUZZ_SAME_AS(cuMemHostRegister_v2, cudaHostRegister, 3, Context)
WARPFUZZ_SAME_AS(cuMemHostUnregister, cudaHostUnregister, 1, NoContext)
WARPFUZZ_SAME_AS(cuMemHostGetDevicePointer_v2, cudaHostGetDevicePointer, 3, Context)
WARPFUZZ_SAME_AS(cuMemHostGetFlags, cudaHostGetFlags, 2, NoContext)

WARPFUZZ_SAME_AS(cuMemAllocAsync, cudaMallocAsync, 3, NoContext)
WARPFUZZ_SAME_AS(cuMemAllocFromPoolAsync, cudaMallocFromPoolAsync, 4, NoContext)
WARPFUZZ_SAME_AS(cuMemFreeAsync, cudaFreeAsync, 2, NoContext)
WARPFUZZ_SAME_AS(cuDeviceGetDefaultMemPool, cudaDeviceGetDefaultMemPool, 2, NoContext)
WARPFUZZ_SAME_AS(cuDeviceGetMemPool, cudaDeviceGetMemPool, 2, NoContext)
WARPFUZZ_SAME_AS(cuDeviceSetMemPool, cudaDeviceSetMemPool, 2, NoContext)
WARPFUZZ_SAME_AS(cuMemPoolCreate, cudaMemPoolCreate, 2, NoContext)
WARPFUZZ_SAME_AS(cuMemPoolDestroy, cudaMemPoolDestroy, 1, NoContext)
WARPFUZZ_SAME_AS(cuMemPoolTrimTo, cudaMemPoolTrimTo, 2, NoContext)
WARPFUZZ_SAME_AS(cuMemPoolSetAccess, cudaMemPoolSetAccess, 3, NoContext)
WARPFUZZ_SAME_AS(cuMemPoolGetAccess, cudaMemPoolGetAccess, 3, NoContext)
WARPFUZZ_SAME_AS(cuMemPoolSetAttribute, cudaMemPoolSetAttribute, 3, NoContext)
WARPFUZZ_SAME_AS(cuMemPoolGetAttribute, cudaMemPoolGetAttribute, 3, NoContext)

}  // namespace warpfuzz::driver_api
