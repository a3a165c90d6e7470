// Results and error codes. These tests use nothing but the CUDA API, and expect what a Hopper card gives.
#include <array>
#include <atomic>
#include <thread>

#include "driver/fixture.hpp"
#include "driver/nvrtc.hpp"

namespace {

using DriverLikeHopper = DriverTest;

CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

void* entry_point(const char* name, int version, cuuint64_t flags = CU_GET_PROC_ADDRESS_DEFAULT) {
  void* function = nullptr;
  EXPECT_OK(cuGetProcAddress(name, &function, version, flags, nullptr));
  return function;
}

int attribute_of(CUfunction function, CUfunction_attribute attribute) {
  int value = -2;
  EXPECT_OK(cuFuncGetAttribute(&value, attribute, function));
  return value;
}

/// The bytes that the driver leaves alone stay zero.
uint64_t pointer_attribute(CUdeviceptr pointer, CUpointer_attribute attribute) {
  uint64_t value = 0;
  EXPECT_OK(cuPointerGetAttribute(&value, attribute, pointer));
  return value;
}

TEST_F(DriverLikeHopper, AnEntryPointDependsOnTheVersion) {
  void* function = entry_point("cuInit", 12000);
  CUdriverProcAddressQueryResult status = CU_GET_PROC_ADDRESS_SUCCESS;
  EXPECT_OK(cuGetProcAddress("cuNothing", &function, 12000, 0, &status));
  EXPECT_EQ(function, nullptr);
  EXPECT_EQ(status, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  EXPECT_OK(cuGetProcAddress("cuLibraryLoadData", &function, 11080, 0, &status));
  EXPECT_EQ(status, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  EXPECT_EQ(entry_point("cuMemAlloc_v2", 12000), nullptr);
  EXPECT_EQ(cuGetProcAddress("cuInit", &function, 99000, 0, &status), CUDA_ERROR_INVALID_VALUE);

  auto* first_form = reinterpret_cast<CUresult (*)(const char*, void**, int, cuuint64_t)>(
      entry_point("cuGetProcAddress", 11030));
  EXPECT_EQ(first_form("cuNothing", &function, 11030, 0), CUDA_ERROR_NOT_FOUND);
  CUcontext context = nullptr;
  EXPECT_OK(reinterpret_cast<CUresult (*)(CUcontext*, unsigned, CUdevice)>(entry_point("cuCtxCreate", 11030))(
      &context, 0, 0));
  EXPECT_OK(cuCtxDestroy(context));
  EXPECT_OK(reinterpret_cast<CUresult (*)(CUcontext*, void*, unsigned, CUdevice)>(
      entry_point("cuCtxCreate", 12050))(&context, nullptr, 0, 0));
  EXPECT_OK(cuCtxDestroy(context));
}

TEST_F(DriverLikeHopper, APerThreadEntryPointUsesTheThreadsOwnStream) {
  const auto id_of_null_stream = [](void* function) {
    unsigned long long id = 0;
    EXPECT_OK(reinterpret_cast<decltype(&cuStreamGetId)>(function)(nullptr, &id));
    return id;
  };
  unsigned long long own = 0;
  EXPECT_OK(cuStreamGetId(CU_STREAM_PER_THREAD, &own));
  EXPECT_EQ(
      id_of_null_stream(entry_point("cuStreamGetId", 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)),
      own);
  EXPECT_NE(id_of_null_stream(entry_point("cuStreamGetId", 12000)), own);
  EXPECT_EQ(entry_point("cuInit", 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM),
            entry_point("cuInit", 12000));
#if CUDART_VERSION >= 12050
  void* function = nullptr;
  EXPECT_OK(
      cudaGetDriverEntryPointByVersion("cuStreamGetId", &function, 12000, cudaEnablePerThreadDefaultStream));
  EXPECT_EQ(id_of_null_stream(function), own);
  cudaDriverEntryPointQueryResult status = cudaDriverEntryPointSuccess;
  EXPECT_OK(cudaGetDriverEntryPointByVersion("cuNothing", &function, 12000, cudaEnableDefault, &status));
  EXPECT_EQ(status, cudaDriverEntryPointSymbolNotFound);
#endif
}

TEST_F(DriverLikeHopper, ErrorsHaveNamesAndLeaveTheRuntimesAlone) {
  const char* text = nullptr;
  EXPECT_OK(cuGetErrorName(CUDA_ERROR_INVALID_CONTEXT, &text));
  EXPECT_STREQ(text, "CUDA_ERROR_INVALID_CONTEXT");
  EXPECT_OK(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &text));
  EXPECT_STREQ(text, "out of memory");
  EXPECT_EQ(cuGetErrorName(static_cast<CUresult>(998), &text), CUDA_ERROR_INVALID_VALUE);
  CUdevice device = 0;
  EXPECT_EQ(cuDeviceGet(&device, 99), CUDA_ERROR_INVALID_DEVICE);
  EXPECT_EQ(cuInit(1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cudaGetLastError());
}

TEST_F(DriverLikeHopper, ContextsFormAStack) {
  CUcontext created = create_context(0, CU_CTX_SCHED_YIELD);
  unsigned flags = 0;
  EXPECT_OK(cuCtxGetFlags(&flags));
  EXPECT_EQ(flags, CU_CTX_SCHED_YIELD);
  EXPECT_EQ(current(), created);
  EXPECT_OK(cuCtxPushCurrent(primary));
  EXPECT_OK(cuCtxGetFlags(&flags));
  EXPECT_EQ(flags, CU_CTX_MAP_HOST);
  CUcontext popped = nullptr;
  EXPECT_OK(cuCtxPopCurrent(&popped));
  EXPECT_EQ(popped, primary);
  EXPECT_OK(cuCtxDestroy(created));
  EXPECT_EQ(current(), primary);
  EXPECT_EQ(cuCtxDestroy(primary), CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(cuCtxPushCurrent(nullptr), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuCtxSetCurrent(nullptr));
  EXPECT_EQ(current(), nullptr);
  EXPECT_EQ(cuCtxPopCurrent(&popped), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_F(DriverLikeHopper, AThreadHasNoContextUntilTheRuntimeGivesItOne) {
  CUfunction function = kernel();
  CUdeviceptr data = allocate();
  CUstream stream = new_stream();
  std::thread([&] {
    CUdeviceptr more = 0;
    CUdevice device = 0;
    CUmodule module = nullptr;
    EXPECT_EQ(cuMemAlloc(&more, 4), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(cuCtxGetDevice(&device), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(cuModuleLoadData(&module, bytes_of("kernels.ptx").c_str()), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(cuStreamSynchronize(nullptr), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(fill(function, data, 1), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_OK(fill(function, data, 2, kCount, stream));
    EXPECT_OK(cuStreamSynchronize(stream));
    EXPECT_OK(cudaGetDevice(&device));
    EXPECT_EQ(current(), nullptr);
    EXPECT_OK(cudaFree(nullptr));
    EXPECT_EQ(current(), primary);
  }).join();
  EXPECT_EQ(read(data), Values(kCount, 2));
}

TEST_F(DriverLikeHopper, ThePrimaryContextEndsWithItsLastRelease) {
  const auto is_active = [] {
    unsigned flags = 9;
    int active = -1;
    EXPECT_OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    EXPECT_EQ(flags, 0U);
    return active;
  };
  CUdeviceptr data = allocate();
  EXPECT_EQ(is_active(), 1);
  EXPECT_OK(cuDevicePrimaryCtxRelease(0));
  EXPECT_EQ(is_active(), 0);
  EXPECT_EQ(cuMemAlloc(&data, 4), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  EXPECT_EQ(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
  start();
  EXPECT_OK(cuDevicePrimaryCtxReset(0));
  EXPECT_EQ(is_active(), 0);
  EXPECT_EQ(cuMemAlloc(&data, 4), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  EXPECT_OK(cudaFree(nullptr));
  EXPECT_OK(cuDevicePrimaryCtxRelease(0));
  EXPECT_EQ(is_active(), 1);
}

TEST_F(DriverLikeHopper, AContextTakesOnlyItsOwnWithIt) {
  CUfunction function = kernel();
  const CUdeviceptr kept = allocate();
  CUcontext created = create_context();
  const CUdeviceptr lost = address(device_ints());
  CUcontext owner = nullptr;
  EXPECT_OK(cuStreamGetCtx(new_stream(), &owner));
  EXPECT_EQ(owner, created);
  EXPECT_EQ(pointer_attribute(lost, CU_POINTER_ATTRIBUTE_CONTEXT), address(created));
  EXPECT_EQ(fill(function, lost, 1), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_OK(cuCtxDestroy(created));
  EXPECT_EQ(cuMemFree(lost), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(fill(function, kept, 3));
  EXPECT_EQ(read(kept), Values(kCount, 3));
}

TEST_F(DriverLikeHopper, EachKindOfImageLoads) {
  for (const char* image : {"kernels.ptx", "kernels.fatbin", "with_ptx.cubin", "with_ptx.fatbin"}) {
    EXPECT_TRUE(fills(kernel(load(bytes_of(image))))) << image;
    CUmodule module = nullptr;
    EXPECT_OK(cuModuleLoad(&module, path_of(image).c_str()));
    EXPECT_TRUE(fills(kernel(module))) << image;
  }
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  EXPECT_EQ(cuModuleLoad(&module, path_of("missing").c_str()), CUDA_ERROR_FILE_NOT_FOUND);
  EXPECT_EQ(cuModuleLoadData(&module, "These words are no code of any kind."), CUDA_ERROR_INVALID_IMAGE);
  EXPECT_EQ(cuModuleGetFunction(&function, load(), "counter"), CUDA_ERROR_NOT_FOUND);
}

TEST_F(DriverLikeHopper, ACubinOfNvrtcLoads) {
#ifdef NVRTC_FILE
  EXPECT_TRUE(fills(kernel(load(compile_fill(nvrtcGetCUBIN)))));
#else
  GTEST_SKIP() << "the toolkit has no NVRTC";
#endif
}

TEST_F(DriverLikeHopper, EachLoadHasFreshVariables) {
  const auto count_once = [](CUmodule module) {
    CUdeviceptr counter = 0;
    size_t size = 0;
    EXPECT_OK(cuLaunchKernel(kernel(module, "count"), 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    EXPECT_EQ(cuModuleGetGlobal(&counter, &size, module, "fill"), CUDA_ERROR_INVALID_VALUE);
    EXPECT_OK(cuModuleGetGlobal(&counter, &size, module, "counter"));
    EXPECT_EQ(size, sizeof(int));
    return read(counter, 1).front();
  };
  CUmodule first = load();
  EXPECT_EQ(count_once(first), 6);
  EXPECT_EQ(count_once(load()), 6);
  EXPECT_EQ(count_once(first), 7);
  EXPECT_OK(cuModuleUnload(first));
  EXPECT_EQ(count_once(load()), 6);
}

TEST_F(DriverLikeHopper, ALibraryServesEveryContextAndBothApis) {
  CUlibrary library = nullptr;
  CUkernel handle = nullptr;
  CUfunction function = nullptr;
  CUmodule module = nullptr;
  EXPECT_OK(cuLibraryLoadFromFile(&library, path_of("kernels.fatbin").c_str(), nullptr, nullptr, 0, nullptr,
                                  nullptr, 0));
  EXPECT_EQ(cuLibraryGetKernel(&handle, library, "nothing"), CUDA_ERROR_NOT_FOUND);
  EXPECT_OK(cuLibraryGetKernel(&handle, library, "fill"));
  EXPECT_OK(cuKernelGetFunction(&function, handle));
  EXPECT_TRUE(fills(function));
  EXPECT_OK(cuLibraryGetModule(&module, library));
  EXPECT_EQ(cuModuleUnload(module), CUDA_ERROR_NOT_PERMITTED);
  CUdeviceptr counter = 0;
  EXPECT_EQ(cuLibraryGetManaged(&counter, nullptr, library, "counter"), CUDA_ERROR_NOT_FOUND);
  EXPECT_OK(cuLibraryGetGlobal(&counter, nullptr, library, "counter"));
  EXPECT_EQ(read(counter, 1), Values{5});
  create_context();
  EXPECT_TRUE(fills(reinterpret_cast<CUfunction>(handle)));
  EXPECT_OK(cuLibraryUnload(library));
#if CUDART_VERSION >= 12080
  cudaLibrary_t runtimes = nullptr;
  unsigned count = 0;
  EXPECT_OK(cudaLibraryLoadData(&runtimes, bytes_of("kernels.ptx").c_str(), nullptr, nullptr, 0, nullptr,
                                nullptr, 0));
  EXPECT_OK(cudaLibraryGetKernelCount(&count, runtimes));
  EXPECT_EQ(count, 2U);
  EXPECT_OK(cudaLibraryGetKernel(&handle, runtimes, "count"));
  EXPECT_OK(cudaLaunchKernel(handle, 1, 2, nullptr, 0, nullptr));
  EXPECT_OK(cuLibraryGetGlobal(&counter, nullptr, runtimes, "counter"));
  EXPECT_EQ(read(counter, 1), Values{7});
#endif
}

TEST_F(DriverLikeHopper, TheDriverLaunchesAKernelOfNvcc) {
  CUfunction function = nullptr;
  EXPECT_OK(cudaGetFuncBySymbol(&function, kernels::fill_kernel()));
  int* data = device_ints();
  int count = kCount;
  int value = 4;
  std::array<void*, 3> arguments = {static_cast<void*>(&data), &count, &value};
  EXPECT_OK(cuLaunchKernel(function, 1, 1, 1, kCount, 1, 1, 0, nullptr, arguments.data(), nullptr));
  EXPECT_EQ(download(data), Values(kCount, 4));
}

TEST_F(DriverLikeHopper, TheLinkerJoinsItsInputs) {
  const std::string head = ".version 8.0\n.target sm_80\n.address_size 64\n";
  std::string callee = head + R"(.visible .func store(.param .u64 to) {
    .reg .b64 %d; ld.param.u64 %d, [to]; st.u32 [%d], 9; ret; })";
  std::string caller = head + R"(.extern .func store(.param .u64 to);
    .visible .entry outer(.param .u32 unused, .param .u64 data) {
    .reg .b64 %d; .param .u64 to; ld.param.u64 %d, [data]; st.param.u64 [to], %d; call store, (to); ret; })";
  std::array<char, 64> log = {'x'};
  std::array options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_MAX_REGISTERS};
  std::array<void*, 3> values = {log.data(), reinterpret_cast<void*>(log.size()),
                                 reinterpret_cast<void*>(32)};
  CUlinkState link = nullptr;
  EXPECT_OK(cuLinkCreate(options.size(), options.data(), values.data(), &link));
  for (std::string* text : {&caller, &callee})
    EXPECT_OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, text->data(), text->size() + 1, "", 0, nullptr, nullptr));
  EXPECT_OK(cuLinkAddFile(link, CU_JIT_INPUT_PTX, path_of("kernels.ptx").c_str(), 0, nullptr, nullptr));
  void* image = nullptr;
  size_t size = 0;
  ASSERT_EQ(cuLinkComplete(link, &image, &size), CUDA_SUCCESS);
  EXPECT_STREQ(log.data(), "");
  const std::string copy(static_cast<char*>(image), size);
  EXPECT_OK(cuLinkDestroy(link));
  CUmodule module = load(copy);
  const CUdeviceptr data = allocate();
  EXPECT_OK(fill(kernel(module, "outer"), data, 0, 1));
  EXPECT_EQ(read(data, 1), Values{9});
  EXPECT_TRUE(fills(kernel(module)));
}

TEST_F(DriverLikeHopper, ArgumentsComeInABufferOrOneByOne) {
  struct {
    int value = 8;
    CUdeviceptr data = allocate();
  } packed;
  size_t size = sizeof packed;
  std::array<void*, 5> extra = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                                CU_LAUNCH_PARAM_END};
  std::array<void*, 2> each = {&packed.value, &packed.data};
  CUfunction function = kernel();
  EXPECT_OK(cuLaunchKernel(function, 1, 1, 1, kCount, 1, 1, 0, nullptr, nullptr, extra.data()));
  EXPECT_EQ(read(packed.data), Values(kCount, 8));
  size += 8;
  EXPECT_EQ(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra.data()),
            CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  size -= 8;
  packed.value = 9;
  EXPECT_OK(cuLaunchCooperativeKernel(function, 1, 1, 1, kCount, 1, 1, 0, nullptr, each.data()));
  EXPECT_EQ(read(packed.data), Values(kCount, 9));
  EXPECT_EQ(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, each.data(), extra.data()),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr),
            CUDA_ERROR_INVALID_VALUE);

  CUlaunchAttribute cooperative = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  cooperative.value.cooperative = 1;
  CUlaunchConfig config = {1, 1, 1, kCount, 1, 1, 0, nullptr, &cooperative, 1};
  packed.value = 10;
  EXPECT_OK(cuLaunchKernelEx(&config, function, each.data(), nullptr));
  EXPECT_EQ(read(packed.data), Values(kCount, 10));
  config.gridDimX = 1 << 20;
  EXPECT_EQ(cuLaunchKernelEx(&config, function, each.data(), nullptr),
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
  EXPECT_EQ(fill(function, packed.data, 1, 1025), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(fill(nullptr, packed.data, 1), CUDA_ERROR_INVALID_HANDLE);
}

TEST_F(DriverLikeHopper, AttributesAndOccupancy) {
  constexpr int kLarge = 100 << 10;
  CUfunction function = kernel(load(), "count");
  EXPECT_EQ(attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), 1024);
  EXPECT_EQ(attribute_of(function, CU_FUNC_ATTRIBUTE_PTX_VERSION), 80);
  EXPECT_EQ(attribute_of(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH), 0);
  EXPECT_EQ(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, kLarge, nullptr, nullptr, nullptr),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kLarge));
  EXPECT_EQ(attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES), kLarge);
  EXPECT_OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, kLarge, nullptr, nullptr, nullptr));
  EXPECT_EQ(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS, 1), CUDA_ERROR_INVALID_VALUE);
  int multiprocessors = 0;
  int grid = 0;
  int block = 0;
  EXPECT_OK(cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
  EXPECT_OK(cuOccupancyMaxPotentialBlockSize(&grid, &block, function, nullptr, 0, 0));
  EXPECT_EQ(std::pair(grid, block), std::pair(2 * multiprocessors, 1024));
  EXPECT_OK(cuOccupancyMaxPotentialBlockSize(&grid, &block, function, nullptr, 0, 300));
  EXPECT_EQ(std::pair(grid, block), std::pair(8 * multiprocessors, 256));
  EXPECT_OK(cuOccupancyMaxPotentialBlockSize(
      &grid, &block, function, [](int size) { return size * size_t{128}; }, 0, 0));
  EXPECT_EQ(std::pair(grid, block), std::pair(4 * multiprocessors, 448));
}

TEST_F(DriverLikeHopper, CopiesAndMemsets) {
  CUdeviceptr data = 0;
  size_t pitch = 0;
  EXPECT_EQ(cuMemAlloc(&data, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemAllocPitch(&data, &pitch, 8, 2, 3), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuMemAllocPitch(&data, &pitch, 8, 2, 4));
  EXPECT_OK(cuMemsetD2D32(data, pitch, 0x01020304, 2, 2));
  EXPECT_OK(cuMemsetD16(data + pitch, 0x0506, 2));
  EXPECT_OK(cuMemsetD8Async(data + 4, 7, 1, nullptr));
  EXPECT_EQ(cuMemsetD32(data + 2, 0, 1), CUDA_ERROR_INVALID_VALUE);
  Values host(4);
  CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                        .srcDevice = data,
                        .srcPitch = pitch,
                        .dstMemoryType = CU_MEMORYTYPE_HOST,
                        .dstHost = host.data(),
                        .dstPitch = 8,
                        .WidthInBytes = 8,
                        .Height = 2};
  EXPECT_OK(cuMemcpy2D(&rows));
  EXPECT_EQ(host, (Values{0x01020304, 0x01020307, 0x05060506, 0x01020304}));
  rows.dstPitch = 4;
  EXPECT_EQ(cuMemcpy2D(&rows), CUDA_ERROR_INVALID_VALUE);

  const CUdeviceptr other = allocate();
  const CUDA_MEMCPY3D box = {.srcZ = 1,
                             .srcMemoryType = CU_MEMORYTYPE_HOST,
                             .srcHost = host.data(),
                             .srcPitch = 4,
                             .srcHeight = 2,
                             .dstXInBytes = 4,
                             .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .dstDevice = other,
                             .dstPitch = 8,
                             .dstHeight = 2,
                             .WidthInBytes = 4,
                             .Height = 2,
                             .Depth = 1};
  EXPECT_OK(cuMemcpyHtoD(other, Values(kCount, 1).data(), kBytes));
  EXPECT_OK(cuMemcpy3D(&box));
  EXPECT_OK(cuMemcpyDtoD(other, data + 4, 4));
  EXPECT_EQ(read(other, 4), (Values{0x01020307, 0x05060506, 1, 0x01020304}));
  EXPECT_OK(cudaFree(reinterpret_cast<void*>(other)));
}

TEST_F(DriverLikeHopper, PointersHaveAttributes) {
  const CUdeviceptr data = allocate();
  const CUdeviceptr pinned = address(pinned_ints());
  EXPECT_EQ(pointer_attribute(data + 4, CU_POINTER_ATTRIBUTE_MEMORY_TYPE), CU_MEMORYTYPE_DEVICE);
  EXPECT_EQ(pointer_attribute(data + 4, CU_POINTER_ATTRIBUTE_DEVICE_POINTER), data + 4);
  EXPECT_EQ(pointer_attribute(data + 4, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR), data);
  EXPECT_EQ(pointer_attribute(data + 4, CU_POINTER_ATTRIBUTE_RANGE_SIZE), kBytes);
  EXPECT_EQ(pointer_attribute(pinned, CU_POINTER_ATTRIBUTE_MEMORY_TYPE), CU_MEMORYTYPE_HOST);
  EXPECT_EQ(pointer_attribute(pinned, CU_POINTER_ATTRIBUTE_HOST_POINTER), pinned);
  uint64_t value = UINT64_MAX;
  EXPECT_OK(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_IS_MANAGED, data));
  EXPECT_EQ(value, UINT64_MAX << 32);
  value = UINT64_MAX;
  EXPECT_OK(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_MAPPED, data));
  EXPECT_EQ(value, UINT64_MAX << 32 | 1);
  EXPECT_EQ(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_HOST_POINTER, data), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address(&value)),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemGetAddressRange(nullptr, &value, address(&value)), CUDA_ERROR_NOT_FOUND);
  std::array names = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<int, 2> values = {9, 9};
  std::array<void*, 2> results = {values.data(), &values[1]};
  EXPECT_OK(cuPointerGetAttributes(names.size(), names.data(), results.data(), address(&value)));
  EXPECT_THAT(values, testing::ElementsAre(0, -2));
}

TEST_F(DriverLikeHopper, StreamsEventsAndPools) {
  CUstream stream = nullptr;
  CUevent start = nullptr;
  CUdeviceptr data = 0;
  CUmemoryPool pool = nullptr;
  EXPECT_OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  EXPECT_OK(cuEventCreate(&start, CU_EVENT_DISABLE_TIMING));
  EXPECT_OK(cuDeviceGetDefaultMemPool(&pool, 0));
  EXPECT_OK(cuMemAllocFromPoolAsync(&data, kBytes, pool, stream));
  EXPECT_OK(fill(kernel(), data, 6, kCount, stream));
  std::atomic<bool> has_run = false;
  EXPECT_OK(
      cuLaunchHostFunc(stream, [](void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }, &has_run));
  EXPECT_OK(cuEventRecord(start, stream));
  EXPECT_OK(cuStreamWaitEvent(nullptr, start, 0));
  EXPECT_EQ(read(data), Values(kCount, 6));
  EXPECT_TRUE(has_run);
  uint64_t used = 0;
  EXPECT_OK(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
  EXPECT_EQ(used, kBytes);
  float time = 0;
  EXPECT_EQ(cuEventElapsedTime(&time, start, start), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_OK(cuMemFreeAsync(data, stream));
  EXPECT_OK(cuCtxSynchronize());
  EXPECT_OK(cuEventDestroy(start));
  EXPECT_OK(cudaStreamDestroy(stream));
}

TEST_F(DriverLikeHopper, GraphsAreBuiltOrCaptured) {
  CUdeviceptr data = allocate();
  CUfunction function = kernel();
  CUstream stream = new_stream();
  CUgraph graph = nullptr;
  EXPECT_OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  EXPECT_OK(cuMemsetD32Async(data, 1, kCount, stream));
  EXPECT_OK(cuStreamEndCapture(stream, &graph));
  CUgraphNode first = nullptr;
  size_t count = 1;
  EXPECT_OK(cuGraphGetNodes(graph, &first, &count));
  int value = 2;
  std::array<void*, 2> arguments = {&value, &data};
  CUDA_KERNEL_NODE_PARAMS launch = {function, 1, 1, 1, 2, 1, 1, 0, arguments.data()};
  CUgraphNode second = nullptr;
  EXPECT_OK(cuGraphAddKernelNode(&second, graph, &first, 1, &launch));
  int* host = pinned_ints();
  const CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                              .srcDevice = data,
                              .dstMemoryType = CU_MEMORYTYPE_HOST,
                              .dstHost = host,
                              .WidthInBytes = kBytes,
                              .Height = 1,
                              .Depth = 1};
  CUgraphNode third = nullptr;
  EXPECT_OK(cuGraphAddMemcpyNode(&third, graph, &second, 1, &copy, primary));
  CUgraphExec executable = nullptr;
  EXPECT_OK(cuGraphInstantiate(&executable, graph, 0));
  EXPECT_OK(cuGraphLaunch(executable, stream));
  EXPECT_OK(cuStreamSynchronize(stream));
  EXPECT_EQ(Values(host, host + 3), (Values{2, 2, 1}));
  EXPECT_OK(cuGraphKernelNodeGetParams(second, &launch));
  EXPECT_EQ(launch.func, function);
  launch.blockDimX = 3;
  EXPECT_OK(cuGraphExecKernelNodeSetParams(executable, second, &launch));
  EXPECT_OK(cudaGraphLaunch(executable, stream));
  EXPECT_OK(cuStreamSynchronize(stream));
  EXPECT_EQ(Values(host, host + 4), (Values{2, 2, 2, 1}));
}

TEST_F(DriverLikeHopper, MappedMemoryKeepsItsBytesWhenItMoves) {
  const CUdeviceptr base = reserve(3);
  const CUmemGenericAllocationHandle handle = map_granule(base);
  EXPECT_OK(cuMemRelease(map_granule(base + kGranule)));
  EXPECT_OK(set_access(base, 2 * kGranule, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
  EXPECT_OK(fill(kernel(), base + kGranule - 8, 5, 4));
  EXPECT_EQ(read(base + kGranule - 8, 4), Values(4, 5));
  EXPECT_OK(cuMemUnmap(base, kGranule));
  EXPECT_OK(cuMemMap(base + 2 * kGranule, kGranule, 0, handle, 0));
  const CUmemLocation device = device_memory().location;
  unsigned long long flags = 9;
  EXPECT_OK(cuMemGetAccess(&flags, &device, base + 2 * kGranule));
  EXPECT_EQ(flags, CU_MEM_ACCESS_FLAGS_PROT_NONE);
  EXPECT_OK(set_access(base + 2 * kGranule, kGranule, CU_MEM_ACCESS_FLAGS_PROT_READ));
  EXPECT_EQ(read(base + 3 * kGranule - 8, 2), Values(2, 5));
  EXPECT_OK(cuMemRelease(handle));
  EXPECT_OK(cuMemUnmap(base + kGranule, 2 * kGranule));
  EXPECT_OK(cuMemAddressFree(base, 3 * kGranule));
}

TEST_F(DriverLikeHopper, MappingsAreWhole) {
  const CUmemAllocationProp properties = device_memory();
  size_t granularity = 0;
  EXPECT_OK(cuMemGetAllocationGranularity(&granularity, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  EXPECT_EQ(granularity, kGranule);
  CUmemGenericAllocationHandle handle = 0;
  EXPECT_EQ(cuMemCreate(&handle, 4096, &properties, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuMemCreate(&handle, 2 * kGranule, &properties, 0));
  const CUdeviceptr base = reserve(4);
  map_granule(base);
  EXPECT_EQ(cuMemMap(base, 2 * kGranule, 0, handle, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemMap(base + kGranule, kGranule, 0, handle, 0), CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_EQ(cuMemMap(base + kGranule, kGranule, kGranule, handle, 0), CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_OK(cuMemMap(base + kGranule, 2 * kGranule, 0, handle, 0));
  EXPECT_EQ(set_access(base, 4 * kGranule, CU_MEM_ACCESS_FLAGS_PROT_READ), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(set_access(base + kGranule, kGranule, CU_MEM_ACCESS_FLAGS_PROT_READ), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemUnmap(base + kGranule, kGranule), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemAddressFree(base, 4 * kGranule), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuMemUnmap(base, 4 * kGranule));
}

}  // namespace
