// Results and error codes. The tests of `LikeHopper` use nothing but the CUDA API, and expect what an H200
// gives.
#include <array>
#include <numeric>
#include <thread>

#include "runtime/fixture.hpp"
#include "support/errors.hpp"

// The headers of CUDA 12.0 lack these.
// NOLINTBEGIN(readability-redundant-declaration,readability-identifier-naming)
extern "C" cudaError_t cudaFuncGetName(const char**, const void*);
extern "C" cudaError_t cudaFuncGetParamInfo(const void*, size_t, size_t*, size_t*);
// NOLINTEND(readability-redundant-declaration,readability-identifier-naming)

namespace {

using testing::HasSubstr;
using LikeHopper = RuntimeTest;
using Api = RuntimeTest;

constexpr cudaError_t kBadShape =
    CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;

int attribute(cudaDeviceAttr which) {
  int value = -1;
  EXPECT_EQ(cudaDeviceGetAttribute(&value, which, 0), cudaSuccess);
  return value;
}

cudaError_t launch_error(dim3 grid, dim3 block, size_t shared_bytes = 0) {
  kernels::nothing(grid, block, shared_bytes);
  return cudaGetLastError();
}

TEST_F(LikeHopper, PropertiesLieWhereTheToolkitExpectsThem) {
  std::array<cudaDeviceProp, 2> properties{};
  properties[1].name[0] = 'x';
  ASSERT_EQ(cudaGetDeviceProperties(properties.data(), 0), cudaSuccess);
  const cudaDeviceProp& device = properties[0];
  EXPECT_THAT(device.name, testing::StartsWith("NVIDIA H"));
  EXPECT_THAT(device.maxGridSize, testing::ElementsAre(0x7fffffff, 65535, 65535));
  EXPECT_EQ(device.major * 10 + device.minor, 90);
  EXPECT_EQ(device.multiProcessorCount, 132);
  EXPECT_EQ(device.maxSurfaceCubemapLayered[1], 2046);
  EXPECT_EQ(device.sharedMemPerMultiprocessor, 233472U);
  EXPECT_EQ(device.concurrentManagedAccess, 1);
  EXPECT_EQ(device.sharedMemPerBlockOptin, 232448U);
  EXPECT_EQ(device.reservedSharedMemPerBlock, 1024U);
  EXPECT_EQ(device.clusterLaunch, 1);
  EXPECT_EQ(properties[1].name[0], 'x');
  EXPECT_EQ(cudaGetDeviceProperties(properties.data(), 99), cudaErrorInvalidDevice);
}

TEST_F(LikeHopper, AnErrorStaysUntilItsOwnThreadTakesIt) {
  EXPECT_EQ(cudaSetDevice(99), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  std::thread([] { EXPECT_EQ(cudaGetLastError(), cudaSuccess); }).join();
  EXPECT_EQ(cudaPeekAtLastError(), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(LikeHopper, RejectsFlagsAndLimitsOutOfRange) {
  cudaEvent_t event = nullptr;
  std::array<int, kCount> pageable{};
  size_t value = 0;
  // NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange)
  for (const cudaError_t error :
       {cudaEventCreateWithFlags(&event, cudaEventInterprocess),
        cudaHostRegister(pageable.data(), kBytes, 0x100),
        cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield),
        cudaDeviceSetCacheConfig(static_cast<cudaFuncCache>(9)),
        cudaDeviceGetLimit(&value, static_cast<cudaLimit>(99)),
        cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20),
        cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 256), cudaGetLastError()})
    EXPECT_EQ(error, cudaErrorInvalidValue);
  // NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)
}

TEST_F(LikeHopper, RejectsADependencyThatIsGivenTwice) {
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphCreate(&graph, 0);
  ASSERT_EQ(cudaGraphAddEmptyNode(&node, graph, nullptr, 0), cudaSuccess);
  const std::array twice = {node, node};
  EXPECT_EQ(cudaGraphAddEmptyNode(&node, graph, twice.data(), twice.size()), cudaErrorInvalidValue);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
}

TEST_F(LikeHopper, CallsThatMayWaitSpoilAGlobalCapture) {
  cudaStream_t stream = new_stream();
  cudaEvent_t before = event_after(new_stream());
  std::array<int, kCount> pageable{};
  const std::vector<std::function<cudaError_t()>> calls = {
      [&] { return cudaHostRegister(pageable.data(), kBytes, 0); }, [] { return cudaFree(nullptr); },
      [&] { return cudaEventSynchronize(before); }, [&] { return cudaEventQuery(before); },
      [] { return cudaDeviceSetLimit(cudaLimitStackSize, 2048); }};
  for (const auto& call : calls) {
    SCOPED_TRACE(&call - calls.data());
    cudaGraph_t graph = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_EQ(call(), cudaErrorStreamCaptureUnsupported);
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
  }
  cudaGetLastError();
}

TEST_F(LikeHopper, ErrorsHaveTheirNamesAndWords) {
  EXPECT_STREQ(cudaGetErrorName(cudaErrorIllegalAddress), "cudaErrorIllegalAddress");
  EXPECT_STREQ(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory");
  EXPECT_STREQ(cudaGetErrorString(static_cast<cudaError_t>(998)), "unrecognized error code");
}

TEST_F(LikeHopper, AFailedKernelShowsAtTheNextCallAndSticks) {
  int* data = device_ints();
  kernels::trap();
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
  EXPECT_EQ(cudaGetLastError(), cudaErrorLaunchFailure);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(cudaFree(data), cudaErrorLaunchFailure);
  EXPECT_EQ(launch_error(1, 1), cudaErrorLaunchFailure);
  EXPECT_EQ(attribute(cudaDevAttrWarpSize), 32);
}

TEST_F(LikeHopper, AllocationCodes) {
  int unrelated = 0;
  void* pointer = &unrelated;
  EXPECT_EQ(cudaMalloc(&pointer, 0), cudaSuccess);
  EXPECT_EQ(pointer, nullptr);
  EXPECT_EQ(cudaMalloc(&pointer, size_t{1} << 50), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaMalloc(nullptr, 4), cudaErrorInvalidValue);
  size_t pitch = 0;
  ASSERT_EQ(cudaMallocPitch(&pointer, &pitch, 100, 3), cudaSuccess);
  EXPECT_EQ(pitch, 512U);
  EXPECT_EQ(cudaFreeHost(pointer), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(pointer), cudaSuccess);
  EXPECT_EQ(cudaFree(pointer), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(pinned_ints()), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(nullptr), cudaSuccess);
}

TEST_F(LikeHopper, RegisteredMemoryIsPinnedUntilUnregistered) {
  Values host(1024);
  const auto type_of = [](const void* pointer) {
    cudaPointerAttributes attributes{};
    EXPECT_EQ(cudaPointerGetAttributes(&attributes, pointer), cudaSuccess);
    return attributes.type;
  };
  ASSERT_EQ(cudaHostRegister(host.data(), 4096, 0), cudaSuccess);
  EXPECT_EQ(cudaHostRegister(&host[2], 16, 0), cudaErrorHostMemoryAlreadyRegistered);
  EXPECT_EQ(type_of(&host[5]), cudaMemoryTypeHost);
  kernels::fill(host.data(), 1024, 7);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(host, Values(1024, 7));
  EXPECT_EQ(cudaHostUnregister(&host[2]), cudaErrorInvalidValue);
  EXPECT_EQ(cudaHostUnregister(host.data()), cudaSuccess);
  EXPECT_EQ(cudaHostUnregister(host.data()), cudaErrorHostMemoryNotRegistered);
  EXPECT_EQ(type_of(&host[5]), cudaMemoryTypeUnregistered);
  EXPECT_EQ(type_of(device_ints() + 1), cudaMemoryTypeDevice);
}

TEST_F(LikeHopper, ACopyGoesByItsPointersUnlessTheDeviceSideIsPageable) {
  int* device = device_ints();
  Values host(kCount, 3);
  EXPECT_EQ(cudaMemcpy(device, host.data(), kBytes, cudaMemcpyHostToHost), cudaSuccess);
  EXPECT_EQ(download(device), host);
  EXPECT_EQ(cudaMemcpy(host.data(), device, kBytes, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(device, host.data(), kBytes, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(device, host.data(), kBytes, static_cast<cudaMemcpyKind>(7)),
            cudaErrorInvalidMemcpyDirection);
  EXPECT_EQ(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyDeviceToHost), cudaSuccess);
  EXPECT_EQ(cudaMemcpy2D(device, 4, host.data(), 8, 8, 2, cudaMemcpyDefault), cudaErrorInvalidPitchValue);
  EXPECT_EQ(cudaMemset2D(device, 4, 0, 8, 2), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemset(host.data(), 0, 4), cudaErrorInvalidValue);
}

TEST_F(LikeHopper, RowsMayLieGigabytesApart) {
  constexpr size_t kPitch = size_t{1} << 32;
  void* device = nullptr;
  ASSERT_EQ(cudaMalloc(&device, 2 * kPitch + 8), cudaSuccess);
  Values host = {1, 2, 3, 4, 5, 6};
  EXPECT_EQ(cudaMemcpy2D(device, kPitch, host.data(), 8, 8, 3, cudaMemcpyHostToDevice), cudaSuccess);
  EXPECT_EQ(cudaMemset2D(static_cast<int*>(device) + 1, kPitch, 0xff, 4, 2), cudaSuccess);
  EXPECT_EQ(cudaMemcpy2D(host.data(), 8, device, kPitch, 8, 3, cudaMemcpyDeviceToHost), cudaSuccess);
  EXPECT_EQ(host, (Values{1, -1, 3, -1, 5, 6}));
  EXPECT_LT(warpfuzz::device::end_case().touched_bytes, 1U << 20);
}

TEST_F(LikeHopper, ACopyInThreeDimensionsTakesABox) {
  Values host(27);
  std::iota(host.begin(), host.end(), 0);
  cudaPitchedPtr device{};
  ASSERT_EQ(cudaMalloc3D(&device, {8, 2, 2}), cudaSuccess);
  cudaMemcpy3DParms copy = {.srcPos = {4, 1, 1},
                            .srcPtr = {host.data(), 12, 12, 3},
                            .dstPtr = device,
                            .extent = {8, 2, 2},
                            .kind = cudaMemcpyHostToDevice};
  EXPECT_EQ(cudaMemcpy3D(&copy), cudaSuccess);
  EXPECT_EQ(cudaMemset3D(device, 0, {4, 1, 2}), cudaSuccess);
  Values box(8);
  copy = {
      .srcPtr = device, .dstPtr = {box.data(), 8, 8, 2}, .extent = {8, 2, 2}, .kind = cudaMemcpyDeviceToHost};
  EXPECT_EQ(cudaMemcpy3D(&copy), cudaSuccess);
  EXPECT_EQ(box, (Values{0, 14, 16, 17, 0, 23, 25, 26}));
}

TEST_F(LikeHopper, SymbolCodes) {
  Values host(5);
  size_t size = 0;
  EXPECT_EQ(cudaGetSymbolSize(&size, kernels::table_symbol()), cudaSuccess);
  EXPECT_EQ(size, 16U);
  EXPECT_EQ(cudaMemcpyFromSymbol(host.data(), kernels::table_symbol(), 8, 4), cudaSuccess);
  EXPECT_EQ(host, (Values{2, 3, 0, 0, 0}));
  EXPECT_EQ(cudaMemcpyToSymbol(kernels::table_symbol(), host.data(), 17), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpyToSymbol(&size, host.data(), 4), cudaErrorInvalidSymbol);
  EXPECT_EQ(cudaMemcpyToSymbol(kernels::table_symbol(), host.data(), 4, 0, cudaMemcpyDeviceToHost),
            cudaErrorInvalidMemcpyDirection);
}

TEST_F(LikeHopper, LaunchCodes) {
  EXPECT_EQ(launch_error(0, 1), kBadShape);
  EXPECT_EQ(launch_error(1, dim3(1, 1, 65)), kBadShape);
  EXPECT_EQ(launch_error(1, dim3(32, 33)), kBadShape);
  EXPECT_EQ(launch_error(1, 1, 49152), cudaSuccess);
  EXPECT_EQ(launch_error(1, 1, 49153), cudaErrorInvalidValue);
  const void* kernel = kernels::nothing_kernel();
  EXPECT_EQ(cudaLaunchCooperativeKernel(kernel, 132 * 32, 32, nullptr, 0, nullptr), cudaSuccess);
  EXPECT_EQ(cudaLaunchCooperativeKernel(kernel, 132 * 32 + 1, 32, nullptr, 0, nullptr),
            cudaErrorCooperativeLaunchTooLarge);
  EXPECT_EQ(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 232449),
            cudaErrorInvalidValue);
  EXPECT_EQ(cudaFuncSetAttribute(kernel, static_cast<cudaFuncAttribute>(17), 1), cudaErrorInvalidValue);
  EXPECT_EQ(cudaLaunchKernel(nullptr, 1, 1, nullptr, 0, nullptr), cudaErrorInvalidDeviceFunction);
}

TEST_F(LikeHopper, OccupancyFollowsThreadsAndSharedMemory) {
  const auto blocks = [](int threads, size_t shared_bytes) {
    int count = -1;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, kernels::kernel_with_4096_shared_bytes(), threads,
                                                  shared_bytes);
    return count;
  };
  EXPECT_EQ((Values{blocks(1, 0), blocks(96, 0), blocks(129, 0), blocks(1024, 0), blocks(1025, 0)}),
            (Values{32, 21, 12, 2, 0}));
  EXPECT_EQ((Values{blocks(96, 10000), blocks(96, 45056), blocks(96, 60000)}), (Values{15, 4, 0}));
  cudaFuncAttributes attributes{};
  EXPECT_EQ(cudaFuncGetAttributes(&attributes, kernels::kernel_with_4096_shared_bytes()), cudaSuccess);
  EXPECT_EQ(attributes.sharedSizeBytes, 4096U);
  EXPECT_EQ(attributes.maxDynamicSharedSizeBytes, 45056);
}

TEST_F(LikeHopper, EventCodes) {
  cudaEvent_t unrecorded = nullptr;
  ASSERT_EQ(cudaEventCreate(&unrecorded), cudaSuccess);
  EXPECT_EQ(cudaEventQuery(unrecorded), cudaSuccess);
  EXPECT_EQ(cudaStreamWaitEvent(new_stream(), unrecorded), cudaSuccess);
  cudaEvent_t start = event_after(nullptr);
  kernels::nothing(1, 1);
  cudaEvent_t end = event_after(nullptr);
  float milliseconds = 0;
  EXPECT_EQ(cudaEventSynchronize(end), cudaSuccess);
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, end), cudaSuccess);
  EXPECT_GT(milliseconds, 0);
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, unrecorded), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaEventRecord(nullptr), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaStreamDestroy(nullptr), cudaErrorInvalidResourceHandle);
}

TEST_F(LikeHopper, AHostFunctionMayNotCallCuda) {
  cudaError_t inner = cudaSuccess;
  const auto allocate = [](void* result) {
    void* pointer = nullptr;
    *static_cast<cudaError_t*>(result) = cudaMalloc(&pointer, 4);
  };
  EXPECT_EQ(cudaLaunchHostFunc(nullptr, allocate, &inner), cudaSuccess);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(inner, cudaErrorNotPermitted);
}

TEST_F(Api, VariablesKeepTheirValuesUntilAReset) {
  const int step = 100;
  Values table(4);
  kernels::managed_total() = 6;
  cudaMemcpyToSymbol(kernels::step_symbol(), &step, sizeof(step));
  kernels::step_variables();
  warpfuzz::device::begin_case({});
  cudaMemcpyFromSymbol(table.data(), kernels::table_symbol(), 16);
  EXPECT_EQ(table, (Values{101, 102, 103, 104}));
  EXPECT_EQ(kernels::managed_total(), 106);

  int* stale = device_ints();
  EXPECT_EQ(cudaDeviceReset(), cudaSuccess);
  kernels::step_variables();
  cudaMemcpyFromSymbol(table.data(), kernels::table_symbol(), 16);
  EXPECT_EQ(table, (Values{11, 12, 13, 14}));
  EXPECT_EQ(kernels::managed_total(), 15);
  EXPECT_EQ(cudaFree(stale), cudaErrorInvalidValue);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Api, DeviceOutputWaitsForASynchronisation) {
  kernels::print(1);
  kernels::print(2);
  cudaStreamQuery(nullptr);
  EXPECT_EQ(output, "");
  cudaDeviceSynchronize();
  EXPECT_EQ(output, "value 1\nvalue 2\n");
}

TEST_F(Api, ANewCaseClearsErrorsAndCounts) {
  int* data = device_ints();
  kernels::trap();
  EXPECT_EQ(cudaFree(data), cudaErrorLaunchFailure);
  EXPECT_EQ(warpfuzz::device::last_kernel(), "kernels::trap_at_once()");
  const warpfuzz::device::CaseSummary summary = warpfuzz::device::end_case();
  EXPECT_TRUE(summary.device_failed);
  EXPECT_EQ(summary.launches, 1U);
  warpfuzz::device::begin_case({});
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_FALSE(warpfuzz::device::case_summary().device_failed);
  EXPECT_EQ(warpfuzz::device::last_kernel(), "");
  size_t free_bytes = 0;
  size_t total_bytes = 1;
  cudaMemGetInfo(&free_bytes, &total_bytes);
  EXPECT_EQ(free_bytes, total_bytes);
}

TEST_F(LikeHopper, AKernelTellsItsNameAndParameters) {
  const char* name = nullptr;
  EXPECT_EQ(cudaFuncGetName(&name, kernels::fill_kernel()), cudaSuccess);
  EXPECT_STREQ(name, "_ZN7kernels11fill_valuesEPiii");
  size_t offset = 0;
  size_t size = 0;
  EXPECT_EQ(cudaFuncGetParamInfo(kernels::fill_kernel(), 2, &offset, &size), cudaSuccess);
  EXPECT_EQ(std::pair(offset, size), (std::pair<size_t, size_t>(12, 4)));
  EXPECT_EQ(cudaFuncGetParamInfo(kernels::fill_kernel(), 3, &offset, &size), cudaErrorInvalidValue);
}

TEST_F(LikeHopper, TheSharedMemoryThatLeavesRoomForSomeBlocks) {
  const void* kernel = kernels::kernel_with_4096_shared_bytes();
  size_t bytes = 0;
  for (const auto& [blocks, offered] : {std::pair(1, 45056U), {5, 42496U}, {7, 29184U}, {16, 10496U}}) {
    EXPECT_EQ(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, kernel, blocks, 128), cudaSuccess);
    EXPECT_EQ(bytes, offered) << blocks;
  }
  EXPECT_EQ(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, kernel, 3, 1024), cudaErrorInvalidValue);
}

TEST_F(LikeHopper, AStreamKeepsItsAttributes) {
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  cudaStreamAttrValue value = {};
  value.accessPolicyWindow.num_bytes = 640;
  EXPECT_EQ(cudaStreamSetAttribute(first, cudaStreamAttributeAccessPolicyWindow, &value), cudaSuccess);
  EXPECT_EQ(cudaStreamGetAttribute(second, cudaStreamAttributeAccessPolicyWindow, &value), cudaSuccess);
  EXPECT_EQ(value.accessPolicyWindow.num_bytes, 0U);
  EXPECT_EQ(cudaStreamCopyAttributes(second, first), cudaSuccess);
  cudaStreamGetAttribute(second, cudaStreamAttributeAccessPolicyWindow, &value);
  EXPECT_EQ(value.accessPolicyWindow.num_bytes, 640U);
}

TEST_F(LikeHopper, APoolNeedsItsTypeAndADeviceThatExists) {
  cudaGraph_t graph = nullptr;
  cudaGraphCreate(&graph, 0);
  const auto codes = [&](cudaMemAllocationType type, int device) {
    cudaMemAllocNodeParams memory = {
        .poolProps = {.allocType = type, .location = {cudaMemLocationTypeDevice, device}}, .bytesize = 8};
    cudaMemPool_t pool = nullptr;
    cudaGraphNode_t node = nullptr;
    return std::vector{cudaMemPoolCreate(&pool, &memory.poolProps),
                       cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &memory)};
  };
  EXPECT_THAT(codes(cudaMemAllocationTypePinned, 0), testing::Each(cudaSuccess));
  EXPECT_THAT(codes(cudaMemAllocationTypeInvalid, 0), testing::Each(cudaErrorInvalidValue));
  EXPECT_THAT(codes(cudaMemAllocationTypePinned, 1), testing::Each(cudaErrorInvalidValue));
}

TEST_F(Api, APoolCountsWhatItHasGivenOut) {
  const cudaMemPoolProps properties = {.allocType = cudaMemAllocationTypePinned,
                                       .location = {cudaMemLocationTypeDevice, 0}};
  const cudaMemAccessDesc access = {properties.location, cudaMemAccessFlagsProtReadWrite};
  cudaMemPool_t pool = nullptr;
  ASSERT_EQ(cudaMemPoolCreate(&pool, &properties), cudaSuccess);
  EXPECT_EQ(cudaMemPoolSetAccess(pool, &access, 1), cudaSuccess);
  const auto bytes = [&](cudaMemPoolAttr which) {
    uint64_t value = 1;
    EXPECT_EQ(cudaMemPoolGetAttribute(pool, which, &value), cudaSuccess);
    return value;
  };
  std::array<void*, 3> blocks{};
  cudaMallocAsync(&blocks[0], 1000, nullptr);
  cudaMallocFromPoolAsync(&blocks[1], 200, pool, nullptr);
  EXPECT_EQ(cudaDeviceSetMemPool(0, pool), cudaSuccess);
  cudaMallocAsync(&blocks[2], 30, nullptr);
  cudaFreeAsync(blocks[1], nullptr);
  EXPECT_EQ(bytes(cudaMemPoolAttrUsedMemCurrent), 30U);
  cudaFree(blocks[2]);
  EXPECT_EQ(bytes(cudaMemPoolAttrUsedMemHigh), 230U);
  uint64_t zero = 0;
  EXPECT_EQ(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &zero), cudaSuccess);
  EXPECT_EQ(bytes(cudaMemPoolAttrUsedMemHigh), 0U);
  EXPECT_EQ(cudaMemPoolDestroy(pool), cudaSuccess);
  EXPECT_EQ(cudaMallocFromPoolAsync(&blocks[1], 200, pool, nullptr), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemPoolDestroy(pool), cudaErrorInvalidValue);
  cudaDeviceGetMemPool(&pool, 0);
  EXPECT_EQ(bytes(cudaMemPoolAttrUsedMemCurrent), 1000U);
}

TEST_F(LikeHopper, TheOneDeviceIsItsOnlyPeer) {
  std::array devices = {0, 1};
  EXPECT_EQ(cudaSetValidDevices(devices.data(), 1), cudaSuccess);
  EXPECT_EQ(cudaSetValidDevices(devices.data(), 2), cudaErrorInvalidValue);
  EXPECT_EQ(cudaSetValidDevices(&devices[1], 1), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaDeviceDisablePeerAccess(1), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaDeviceGetP2PAttribute(devices.data(), cudaDevP2PAttrAccessSupported, 0, 0),
            cudaErrorInvalidDevice);
  int* data = device_ints();
  kernels::fill(data, 2, 4);
  cudaMemcpy3DPeerParms copy = {
      .srcPtr = {data, 4, 4, 2}, .dstPtr = {data + 2, 8, 8, 2}, .extent = {4, 2, 1}};
  EXPECT_EQ(cudaMemcpy3DPeer(&copy), cudaSuccess);
  EXPECT_EQ(download(data, 6), (Values{4, 4, 4, 0, 4, 0}));
  copy.dstDevice = 1;
  EXPECT_EQ(cudaMemcpy3DPeerAsync(&copy), cudaErrorInvalidDevice);
}

TEST_F(Api, AnUnimplementedFunctionIsRefusedByName) {
  EXPECT_EQ(cudaFreeMipmappedArray(nullptr), cudaErrorNotSupported);
  EXPECT_THAT(refusals, testing::ElementsAre(HasSubstr("cudaFreeMipmappedArray")));
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorNotSupported);
}

TEST_F(Api, ModelsHaveTheirOwnLimits) {
  use_device("maxwell");
  EXPECT_EQ(attribute(cudaDevAttrComputeCapabilityMajor), 5);
  EXPECT_EQ(attribute(cudaDevAttrConcurrentManagedAccess), 0);
  void* pointer = nullptr;
  EXPECT_EQ(cudaMalloc(&pointer, size_t{3} << 30), cudaErrorMemoryAllocation);
  use_device("sm_86");
  EXPECT_EQ(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin), 101376);
  EXPECT_THAT([] { warpfuzz::device::device_model_named("h1000"); },
              testing::ThrowsMessage<warpfuzz::Refusal>(HasSubstr("rtx5090")));
}

}  // namespace
