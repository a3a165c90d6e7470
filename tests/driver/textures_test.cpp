// Arrays, textures and surfaces through the driver API. The tests in tests/textures hold the sampling itself.
#include <array>
#include <bit>
#include <numeric>

#include "driver/fixture.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kKernels = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry sample(.param .u64 object, .param .f32 x, .param .u64 out) {
  .reg .b64 %d<2>; .reg .f32 %x; .reg .b32 %r<4>;
  ld.param.u64 %d0, [object]; ld.param.f32 %x, [x]; ld.param.u64 %d1, [out];
  tex.2d.v4.f32.f32 {%r0, %r1, %r2, %r3}, [%d0, {%x, 0f3F000000}];
  st.global.b32 [%d1], %r0;
}
.visible .entry fetch(.param .u64 object, .param .f32 x, .param .u64 out) {
  .reg .b64 %d<2>; .reg .f32 %x; .reg .b32 %r<5>;
  ld.param.u64 %d0, [object]; ld.param.f32 %x, [x]; ld.param.u64 %d1, [out];
  cvt.rzi.s32.f32 %r4, %x;
  tex.1d.v4.u32.s32 {%r0, %r1, %r2, %r3}, [%d0, {%r4}];
  st.global.b32 [%d1], %r0;
}
.visible .entry mark(.param .u64 object, .param .f32 x, .param .u64 out) {
  .reg .b64 %d; .reg .b32 %r;
  ld.param.u64 %d, [object]; ld.param.b32 %r, [x];
  sust.b.1d.b32.trap [%d, {4}], {%r};
})";

class DriverTextures : public DriverTest {
 protected:
  static CUarray create(const CUDA_ARRAY3D_DESCRIPTOR& shape) {
    CUarray array = nullptr;
    EXPECT_OK(cuArray3DCreate(&array, &shape));
    return array;
  }

  static CUDA_RESOURCE_DESC resource_of(CUarray array) {
    return {.resType = CU_RESOURCE_TYPE_ARRAY, .res = {.array = {array}}};
  }

  /// Makes an array of one row.
  template <class Texel>
  static CUDA_RESOURCE_DESC row_of(CUarray_format format, const std::vector<Texel>& texels) {
    const CUDA_ARRAY_DESCRIPTOR shape = {texels.size(), 1, format, 1};
    CUarray array = nullptr;
    EXPECT_OK(cuArrayCreate(&array, &shape));
    EXPECT_OK(cuMemcpyHtoA(array, 0, texels.data(), texels.size() * sizeof(Texel)));
    return resource_of(array);
  }

  int call(const char* name, CUtexObject object, float x) {
    std::array<void*, 3> arguments = {&object, &x, &out};
    EXPECT_OK(cuLaunchKernel(kernel(module, name), 1, 1, 1, 1, 1, 1, 0, nullptr, arguments.data(), nullptr));
    return read(out, 1).at(0);
  }

  int look_up(const char* name, const CUDA_RESOURCE_DESC& resource, const CUDA_TEXTURE_DESC& sampling,
              float x) {
    CUtexObject object = 0;
    EXPECT_OK(cuTexObjectCreate(&object, &resource, &sampling, nullptr));
    const int bits = call(name, object, x);
    EXPECT_OK(cuTexObjectDestroy(object));
    return bits;
  }

  float sample(const CUDA_RESOURCE_DESC& resource, const CUDA_TEXTURE_DESC& sampling, float x) {
    return std::bit_cast<float>(look_up("sample", resource, sampling, x));
  }

  CUmodule module = load(kKernels);
  CUdeviceptr out = allocate();
};

TEST_F(DriverTextures, SampleAsTheirDescriptionSays) {
  const CUDA_RESOURCE_DESC floats = row_of<float>(CU_AD_FORMAT_FLOAT, {10, 20, 30, 40});
  EXPECT_EQ(sample(floats, {}, 2.0F), 30);
  EXPECT_EQ(sample(floats, {.filterMode = CU_TR_FILTER_MODE_LINEAR}, 2.0F), 25);
  EXPECT_EQ(sample(floats, {.flags = CU_TRSF_NORMALIZED_COORDINATES}, 1.3F), 20);
  EXPECT_EQ(sample(floats, {.addressMode = {CU_TR_ADDRESS_MODE_BORDER}, .borderColor = {7}}, 9.0F), 7);
  EXPECT_EQ(sample(row_of<uint8_t>(CU_AD_FORMAT_UNSIGNED_INT8, {0, 255}), {}, 1.5F), 1);
  EXPECT_EQ(sample(row_of<int16_t>(CU_AD_FORMAT_SIGNED_INT16, {0, -32767}), {}, 1.5F), -1);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(DriverTextures, ReadLinearAndPitchedMemory) {
  const CUdeviceptr data = allocate();
  cuMemsetD32(data, 0x3f800005, kCount);
  CUDA_RESOURCE_DESC memory = {.resType = CU_RESOURCE_TYPE_LINEAR,
                               .res = {.linear = {data, CU_AD_FORMAT_UNSIGNED_INT8, 4, kBytes}}};
  EXPECT_EQ(look_up("fetch", memory, {.flags = CU_TRSF_READ_AS_INTEGER}, 3), 5);
  memory.res.linear = {data, CU_AD_FORMAT_UNSIGNED_INT32, 1, kBytes};
  EXPECT_EQ(look_up("fetch", memory, {}, 3), 0x3f800005);
  memory = {.resType = CU_RESOURCE_TYPE_PITCH2D, .res = {.pitch2D = {data, CU_AD_FORMAT_FLOAT, 1, 3, 2, 32}}};
  EXPECT_EQ(look_up("sample", memory, {}, 1.5F), 0x3f800005);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(DriverTextures, CopiesOfBoxesCountBytes) {
  CUarray array = create({2, 2, 2, CU_AD_FORMAT_SIGNED_INT32, 2});
  Values values(kCount);
  std::iota(values.begin(), values.end(), 0);
  const CUDA_MEMCPY3D in = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                            .srcHost = values.data(),
                            .srcPitch = 16,
                            .srcHeight = 2,
                            .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                            .dstArray = array,
                            .WidthInBytes = 16,
                            .Height = 2,
                            .Depth = 2};
  EXPECT_OK(cuMemcpy3D(&in));
  cuMemsetD32(out, 0, kCount);
  CUDA_MEMCPY3D back = {.srcXInBytes = 8,
                        .srcZ = 1,
                        .srcMemoryType = CU_MEMORYTYPE_ARRAY,
                        .srcArray = array,
                        .dstXInBytes = 4,
                        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                        .dstDevice = out,
                        .dstPitch = 12,
                        .WidthInBytes = 8,
                        .Height = 2,
                        .Depth = 1};
  EXPECT_OK(cuMemcpy3D(&back));
  EXPECT_THAT(read(out, 6), ElementsAre(0, 10, 11, 0, 14, 15));
  EXPECT_EQ(new_kinds(), Kinds{});
  back.srcY = 1;
  cuMemcpy3D(&back);
  EXPECT_EQ(new_kinds(), Kinds{"out-of-bounds"});
  EXPECT_THAT(findings.at(0).message, HasSubstr("cuMemcpy3D copies 2 rows, starting at 1"));
}

TEST_F(DriverTextures, ASurfacesStoreIsCopiedOut) {
  const CUDA_ARRAY3D_DESCRIPTOR shape = {4, 0, 0, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_SURFACE_LDST};
  CUarray first = create(shape);
  CUarray second = create(shape);
  cuMemsetD32(out, 0, kCount);
  EXPECT_OK(cuMemcpyDtoA(first, 0, out, 16));
  const CUDA_RESOURCE_DESC resource = resource_of(first);
  CUsurfObject surface = 0;
  EXPECT_OK(cuSurfObjectCreate(&surface, &resource));
  call("mark", surface, 2.5F);
  EXPECT_OK(cuSurfObjectDestroy(surface));
  EXPECT_OK(cuMemcpyAtoA(second, 8, first, 0, 8));
  std::array<float, 2> copied = {1, 1};
  EXPECT_OK(cuMemcpyAtoH(copied.data(), second, 8, 8));
  EXPECT_THAT(copied, ElementsAre(0, 2.5F));
  EXPECT_OK(cuMemcpyAtoD(out, second, 12, 4));
  EXPECT_EQ(read(out, 1).at(0), std::bit_cast<int>(2.5F));
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(DriverTextures, AnArrayKeepsItsShapeAndEndsWithItsContext) {
  CUcontext own = create_context();
  CUarray array = create({5, 3, 2, CU_AD_FORMAT_HALF, 4, CUDA_ARRAY3D_LAYERED});
  CUDA_ARRAY3D_DESCRIPTOR shape = {.Format = CU_AD_FORMAT_FLOAT};
  EXPECT_OK(cuArray3DGetDescriptor(&shape, array));
  EXPECT_THAT(shape, testing::FieldsAre(5, 3, 2, CU_AD_FORMAT_HALF, 4, CUDA_ARRAY3D_LAYERED));
  CUarray flat = create({7, 2, 0, CU_AD_FORMAT_SIGNED_INT8, 2});
  CUDA_ARRAY_DESCRIPTOR flat_shape = {.Format = CU_AD_FORMAT_FLOAT};
  EXPECT_OK(cuArrayGetDescriptor(&flat_shape, flat));
  EXPECT_THAT(flat_shape, testing::FieldsAre(7, 2, CU_AD_FORMAT_SIGNED_INT8, 2));
  EXPECT_OK(cuArrayDestroy(flat));
  cuArrayDestroy(flat);
  EXPECT_EQ(new_kinds(), Kinds{"use-after-free"});
  cuCtxDestroy(own);
  EXPECT_EQ(cuArray3DGetDescriptor(&shape, array), CUDA_ERROR_INVALID_HANDLE);
  shape.NumChannels = 3;
  EXPECT_EQ(cuArray3DCreate(&array, &shape), CUDA_ERROR_INVALID_VALUE);
}

}  // namespace
