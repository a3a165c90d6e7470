// What warpfuzz adds to the driver API: findings, refusals, and several devices.
#include <array>

#include "device/calling_thread.hpp"
#include "driver/fixture.hpp"

namespace {

using testing::AllOf;
using testing::HasSubstr;

class DriverFindings : public DriverTest {
 protected:
  std::string only_message(std::string_view kind) {
    EXPECT_EQ(new_kinds(), Kinds{kind});
    warpfuzz::device::begin_case({});
    return findings.empty() ? "" : findings.front().message;
  }

  std::string only_refusal() {
    EXPECT_EQ(refusals.size(), 1U);
    warpfuzz::device::begin_case({});
    const std::vector<std::string> said = std::exchange(refusals, {});
    return said.empty() ? "" : said.front();
  }
};

TEST_F(DriverFindings, NameTheDriversFunctions) {
  const CUdeviceptr data = allocate();
  fill(kernel(), data, 1, kCount + 1);
  EXPECT_THAT(only_message("out-of-bounds"), HasSubstr("the 64-byte allocation from cuMemAlloc,"));
  cuMemsetD32(data, 0, kCount + 1);
  EXPECT_THAT(only_message("out-of-bounds"), HasSubstr("cuMemsetD32 writes 68 bytes"));
  EXPECT_THAT(findings.at(0).sites.at(0).stack.at(0).function, HasSubstr("NameTheDriversFunctions"));
  cuMemFree(data);
  cuMemFree(data);
  EXPECT_THAT(only_message("use-after-free"), HasSubstr("cuMemFree frees"));
  fill(kernel(), data, 1, 0);
  only_message("invalid-launch");
  EXPECT_EQ(findings.at(0).sites.at(0).role, "cuLaunchKernel");
}

TEST_F(DriverFindings, WorkOfTheTwoApisRaces) {
  int* data = device_ints();
  kernels::fill(data, kCount, 1, new_stream());
  cuMemsetD32Async(reinterpret_cast<CUdeviceptr>(data), 2, kCount, new_stream());
  EXPECT_THAT(only_message("stream-race"), HasSubstr("cuMemsetD32Async"));
}

TEST_F(DriverFindings, AContextCanMakeItsCopiesSynchronous) {
  constexpr unsigned kSyncMemops = 0x80;
  for (const unsigned flags : {kSyncMemops, 0U}) {
    create_context(0, flags);
    const CUdeviceptr data = allocate();
    cuMemsetD32(data, 1, kCount);
    fill(kernel(), data, 2, kCount, new_stream());
    EXPECT_EQ(new_kinds(), flags == 0 ? Kinds{"stream-race"} : Kinds{});
  }
}

TEST_F(DriverFindings, BadLaunches) {
  CUmodule module = load();
  CUfunction function = kernel(module);
  std::array<char, 12> packed = {};
  size_t size = packed.size();
  std::array<void*, 5> extra = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed.data(), CU_LAUNCH_PARAM_BUFFER_SIZE,
                                &size, CU_LAUNCH_PARAM_END};
  cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra.data());
  EXPECT_THAT(only_message("invalid-launch"),
              HasSubstr("gives 12 bytes of arguments, but the kernel takes 16"));
  CUcontext other = create_context();
  fill(function, allocate(), 1);
  EXPECT_THAT(only_message("invalid-launch"), HasSubstr("loaded in another context"));
  CUfunction of_other = kernel();
  cuCtxDestroy(other);
  cuModuleUnload(module);
  for (CUfunction gone : {function, of_other}) {
    fill(gone, allocate(), 1);
    EXPECT_THAT(only_message("invalid-launch"), HasSubstr("has been unloaded"));
  }
}

TEST_F(DriverFindings, MemoryGoesWithItsContext) {
  CUcontext created = create_context();
  const CUdeviceptr data = allocate();
  cuCtxDestroy(created);
  fill(kernel(), data, 1);
  EXPECT_THAT(only_message("use-after-free"), HasSubstr("cuMemAlloc"));
}

TEST_F(DriverFindings, OnlyMappedAndOpenedAddressesCanBeUsed) {
  CUfunction function = kernel();
  const CUdeviceptr base = reserve(2);
  map_granule(base);
  fill(function, base, 1);
  EXPECT_THAT(only_message("out-of-bounds"), HasSubstr("not opened to the device by cuMemSetAccess"));
  set_access(base, kGranule, CU_MEM_ACCESS_FLAGS_PROT_READ);
  fill(function, base, 1);
  EXPECT_THAT(only_message("out-of-bounds"), HasSubstr("mapped read-only"));
  cuMemsetD8(base, 0, 1);
  EXPECT_THAT(only_message("out-of-bounds"), HasSubstr("mapped read-only"));
  set_access(base, kGranule, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  fill(function, base + kGranule - 8, 1, 2);
  EXPECT_EQ(new_kinds(), Kinds{});
  fill(function, base + kGranule - 8, 1, 3);
  EXPECT_THAT(
      only_message("out-of-bounds"),
      HasSubstr(
          "offset 2097152 of the 4194304-byte address range from cuMemAddressReserve, which is not mapped"));
  cuMemsetD8(base + kGranule - 1, 0, 2);
  EXPECT_THAT(only_message("out-of-bounds"), AllOf(HasSubstr("cuMemsetD8"), HasSubstr("not mapped")));
  cuMemUnmap(base, kGranule);
  cuMemAddressFree(base, 2 * kGranule);
  fill(function, base, 1);
  only_message("use-after-free");
}

TEST_F(DriverFindings, UnmappingWaitsForNobodyAndNewMemoryIsUnset) {
  const CUdeviceptr base = reserve(1);
  map_granule(base);
  set_access(base, kGranule, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  fill(kernel(), base, 1);
  cuMemUnmap(base, kGranule);
  EXPECT_THAT(only_message("stream-race"), HasSubstr("cuMemUnmap"));
  map_granule(base);
  EXPECT_EQ(warpfuzz::device::first_unset(reinterpret_cast<void*>(base), kBytes), 0U);
}

TEST_F(DriverFindings, ContextsChooseAmongDevices) {
  use_device("h100", {}, 2);
  start();
  const CUdeviceptr data = allocate();
  CUcontext second = create_context(1);
  CUfunction function = kernel();
  CUstream stream = new_stream();
  int device = 0;
  cudaGetDevice(&device);
  EXPECT_EQ(device, 1);
  EXPECT_OK(cuCtxEnablePeerAccess(primary, 0));
  cuCtxPopCurrent(nullptr);
  EXPECT_OK(fill(function, data, 4, kCount, stream));
  cuStreamSynchronize(stream);
  EXPECT_EQ(read(data), Values(kCount, 4));
  cuCtxPushCurrent(second);
  EXPECT_OK(cuCtxDisablePeerAccess(primary));
  fill(function, data, 5);
  EXPECT_THAT(only_message("out-of-bounds"), HasSubstr("runs on device 1"));
  warpfuzz::device::calling_thread().begin_case();
  EXPECT_EQ(current(), nullptr);
}

TEST_F(DriverFindings, AModulesManagedVariableReachesTheHost) {
  CUmodule module = load(R"(.version 8.0 .target sm_80 .address_size 64
    .global .attribute(.managed) .align 4 .u32 total = 3;
    .visible .entry add() { red.global.add.u32 [total], 1; ret; })");
  CUdeviceptr total = 0;
  EXPECT_OK(cuModuleGetGlobal(&total, nullptr, module, "total"));
  EXPECT_OK(cuLaunchKernel(kernel(module, "add"), 1, 1, 1, 2, 1, 1, 0, nullptr, nullptr, nullptr));
  EXPECT_OK(cuCtxSynchronize());
  EXPECT_EQ(*reinterpret_cast<int*>(total), 5);
}

TEST_F(DriverFindings, LoadingAgainCostsNoNewModule) {
  CUmodule first = load();
  cuModuleUnload(first);
  EXPECT_EQ(load(), first);
}

TEST_F(DriverFindings, WhatIsLeftOutIsRefusedByName) {
  CUmodule module = nullptr;
  cuModuleLoadData(&module, bytes_of("plain.cubin").c_str());
  EXPECT_THAT(only_refusal(), AllOf(HasSubstr("no PTX"), HasSubstr("-lineinfo")));
  cuMipmappedArrayDestroy(nullptr);
  EXPECT_THAT(only_refusal(),
              AllOf(HasSubstr("calls cuMipmappedArrayDestroy in"), HasSubstr("RefusedByName")));
  CUjit_option option = CU_JIT_GLOBAL_SYMBOL_COUNT;
  void* value = nullptr;
  cuModuleLoadDataEx(&module, bytes_of("kernels.ptx").c_str(), 1, &option, &value);
  EXPECT_THAT(only_refusal(), HasSubstr("cuModuleLoadDataEx with the CUjit_option 19"));
  CUlaunchAttribute event = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT};
  event.value.programmaticEvent.event = event_after(nullptr);
  const CUlaunchConfig config = {2, 1, 1, 1, 1, 1, 0, nullptr, &event, 1};
  cuLaunchKernelEx(&config, kernel(load(), "count"), nullptr, nullptr);
  EXPECT_THAT(only_refusal(), HasSubstr("cuLaunchKernelEx with a launch event"));
  const CUDA_ARRAY_DESCRIPTOR planar = {2, 2, CU_AD_FORMAT_NV12, 3};
  CUarray array = nullptr;
  cuArrayCreate(&array, &planar);
  EXPECT_THAT(only_refusal(), HasSubstr("cuArrayCreate with the CUarray_format 0xb0"));
  const CUDA_RESOURCE_DESC bytes = {.resType = CU_RESOURCE_TYPE_LINEAR,
                                    .res = {.linear = {allocate(), CU_AD_FORMAT_UNSIGNED_INT8, 4, kBytes}}};
  const CUDA_TEXTURE_DESC colours = {.flags = CU_TRSF_SRGB};
  CUtexObject texture = 0;
  cuTexObjectCreate(&texture, &bytes, &colours, nullptr);
  EXPECT_THAT(only_refusal(), HasSubstr("cuTexObjectCreate with the flags 0x10"));
  const CUdeviceptr base = reserve(2);
  cuMemMap(base + kGranule, kGranule, 0, map_granule(base), 0);
  EXPECT_THAT(only_refusal(), HasSubstr("mapped already"));
}

TEST_F(DriverFindings, MemoryIsCompressibleFromAmpereOn) {
  for (const auto& [model, compresses] : {std::pair("t4", 0), std::pair("a100", 1)}) {
    use_device(model);
    start();
    int supported = -1;
    cuDeviceGetAttribute(&supported, CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED, 0);
    EXPECT_EQ(supported, compresses);
    CUmemAllocationProp wanted = device_memory();
    wanted.allocFlags.compressionType = CU_MEM_ALLOCATION_COMP_GENERIC;
    CUmemGenericAllocationHandle handle = 0;
    EXPECT_OK(cuMemCreate(&handle, kGranule, &wanted, 0));
    CUmemAllocationProp granted = {};
    EXPECT_OK(cuMemGetAllocationPropertiesFromHandle(&granted, handle));
    EXPECT_EQ(granted.type, wanted.type);
    EXPECT_EQ(granted.allocFlags.compressionType, compresses);
  }
}

TEST_F(DriverFindings, AnImageThatIsCutShortIsRefused) {
  CUlinkState link = nullptr;
  cuLinkCreate(0, nullptr, nullptr, &link);
  for (const char* image : {"kernels.fatbin", "with_ptx.cubin"}) {
    std::string bytes = bytes_of(image);
    cuLinkAddData(link, CU_JIT_INPUT_FATBINARY, bytes.data(), bytes.size() / 2, "", 0, nullptr, nullptr);
    EXPECT_THAT(only_refusal(), HasSubstr("damaged")) << image;
  }
}

}  // namespace
