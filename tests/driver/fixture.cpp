#include "driver/fixture.hpp"

#include <array>
#include <fstream>
#include <sstream>

void DriverTest::start() {
  EXPECT_OK(cuInit(0));
  EXPECT_OK(cuDevicePrimaryCtxRetain(&primary, 0));
  EXPECT_OK(cuCtxSetCurrent(primary));
}

CUcontext DriverTest::create_context(int device, unsigned flags) {
  CUcontext context = nullptr;
#if CUDA_VERSION >= 13000
  EXPECT_OK(cuCtxCreate(&context, nullptr, flags, device));
#else
  EXPECT_OK(cuCtxCreate(&context, flags, device));
#endif
  return context;
}

CUcontext DriverTest::current() {
  CUcontext context = nullptr;
  EXPECT_OK(cuCtxGetCurrent(&context));
  return context;
}

std::string DriverTest::path_of(const std::string& image) { return DRIVER_IMAGES "/" + image; }

std::string DriverTest::bytes_of(const std::string& image) {
  std::ostringstream bytes;
  bytes << std::ifstream(path_of(image)).rdbuf();
  return bytes.str();
}

CUmodule DriverTest::load(const std::string& bytes) {
  CUmodule module = nullptr;
  EXPECT_OK(cuModuleLoadData(&module, bytes.c_str()));
  return module;
}

CUfunction DriverTest::kernel(CUmodule module, const char* name) {
  CUfunction function = nullptr;
  EXPECT_OK(cuModuleGetFunction(&function, module, name));
  return function;
}

CUresult DriverTest::fill(CUfunction function, CUdeviceptr data, int value, unsigned threads,
                          CUstream stream) {
  std::array<void*, 2> arguments = {&value, &data};
  return cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, stream, arguments.data(), nullptr);
}

bool DriverTest::fills(CUfunction function) {
  const CUdeviceptr data = allocate();
  return fill(function, data, 7) == CUDA_SUCCESS && read(data) == Values(kCount, 7);
}

CUdeviceptr DriverTest::allocate(size_t bytes) {
  CUdeviceptr data = 0;
  EXPECT_OK(cuMemAlloc(&data, bytes));
  return data;
}

DriverTest::Values DriverTest::read(CUdeviceptr data, size_t count) {
  Values values(count);
  EXPECT_OK(cuMemcpyDtoH(values.data(), data, count * sizeof(int)));
  return values;
}

CUmemAllocationProp DriverTest::device_memory() {
  CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED};
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  return properties;
}

CUdeviceptr DriverTest::reserve(size_t granules) {
  CUdeviceptr base = 0;
  EXPECT_OK(cuMemAddressReserve(&base, granules * kGranule, 0, 0, 0));
  return base;
}

CUmemGenericAllocationHandle DriverTest::map_granule(CUdeviceptr address) {
  const CUmemAllocationProp properties = device_memory();
  CUmemGenericAllocationHandle handle = 0;
  EXPECT_OK(cuMemCreate(&handle, kGranule, &properties, 0));
  EXPECT_OK(cuMemMap(address, kGranule, 0, handle, 0));
  return handle;
}

CUresult DriverTest::set_access(CUdeviceptr address, size_t bytes, CUmemAccess_flags flags) {
  const CUmemAccessDesc grant = {device_memory().location, flags};
  return cuMemSetAccess(address, bytes, &grant, 1);
}
