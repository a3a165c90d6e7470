// What Hopper and Blackwell add to launches and to plain arithmetic.
#include <fmt/core.h>

#include <array>
#include <bit>

#include "driver/fixture.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class NewerCards : public DriverTest {
 protected:
  /// The body has the address of the results in `p`, and the thread's number in `t`.
  static CUfunction compile(std::string_view body, std::string_view directives = "",
                            std::string_view target = "sm_90a") {
    return kernel(load(fmt::format(R"(.version 8.8
.target {}
.address_size 64
.visible .entry form(.param .u64 data) {} {{
  .reg .b64 p, x, y;
  .reg .b32 t, a, b, c;
  .reg .b16 h;
  ld.param.u64 p, [data];
  mov.u32 t, %tid.x;
  {}
  ret;
}})",
                                   target, directives, body)),
                  "form");
  }

  CUresult launch(CUfunction function, unsigned blocks = 1, unsigned threads = 1, unsigned cluster = 0) {
    CUlaunchAttribute attribute{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    attribute.value.clusterDim = {cluster, 1, 1};
    const CUlaunchConfig config{blocks, 1, 1, threads, 1, 1, 0, nullptr, &attribute, cluster != 0 ? 1U : 0U};
    void* argument = &data;
    const CUresult result = cuLaunchKernelEx(&config, function, &argument, nullptr);
    cuCtxSynchronize();
    return result;
  }

  /// Gives what the body leaves in `a` and `b` of the first lane, as floats.
  std::array<float, 2> on_blackwell(std::string_view body) {
    use_device("b200");
    start();
    data = allocate();
    EXPECT_OK(launch(compile(fmt::format("mov.b32 b, 0; {} {{ .reg .pred first; setp.eq.u32 first, t, 0; "
                                         "@first st.global.v2.b32 [p], {{a, b}}; }}",
                                         body),
                             "", "sm_100a"),
                     1, 32));
    const Values bits = read(data, 2);
    return {std::bit_cast<float>(bits[0]), std::bit_cast<float>(bits[1])};
  }

  CUdeviceptr data = reinterpret_cast<CUdeviceptr>(device_ints());
};

TEST_F(NewerCards, AClusterMustFitTheGridTheKernelAndTheCard) {
  CUfunction free = compile("");
  CUfunction pairs = compile("", ".reqnctapercluster 2, 1, 1");
  EXPECT_OK(launch(free, 16, 1, 8));
  EXPECT_OK(launch(pairs, 4));
  EXPECT_EQ(new_kinds(), Kinds{});
  const auto expect_rejected = [&](CUresult result, const char* words) {
    EXPECT_NE(result, CUDA_SUCCESS) << words;
    ASSERT_EQ(new_kinds(), Kinds{"invalid-launch"}) << words;
    EXPECT_THAT(findings[0].message, HasSubstr(words));
    warpfuzz::device::begin_case({});
  };
  expect_rejected(launch(pairs, 3), "cannot be divided");
  expect_rejected(launch(pairs, 4, 1, 4), "is compiled for clusters");
  expect_rejected(launch(compile("", ".explicitcluster"), 4), "nothing gives their size");
  expect_rejected(launch(free, 16, 1, 16), "may have 1 to 8");
  EXPECT_OK(cuFuncSetAttribute(free, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
  EXPECT_OK(launch(free, 16, 1, 16));
}

TEST_F(NewerCards, ATensorMapThatACardRejectsIsAFinding) {
  const auto encode = [&](cuuint64_t stride, cuuint32_t box_width) {
    CUtensorMap map;
    const std::array<cuuint64_t, 2> sizes = {4, 2};
    const std::array<cuuint32_t, 2> box = {box_width, 2};
    const std::array<cuuint32_t, 2> steps = {1, 1};
    warpfuzz::device::begin_case({});
    return cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, device_ints(), sizes.data(),
                                  &stride, box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                                  CU_TENSOR_MAP_SWIZZLE_32B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  EXPECT_OK(encode(16, 4));
  for (const auto& [stride, box_width] : {std::pair(20, 4), std::pair(16, 3), std::pair(16, 16)}) {
    EXPECT_EQ(encode(stride, box_width), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(new_kinds(), Kinds{"invalid-launch"});
  }
}

TEST_F(NewerCards, AParametersAddressMayHave32Bits) {
  EXPECT_OK(
      launch(compile("mov.b32 a, data; add.u32 a, a, t; cvt.u64.u32 x, a; cvta.param.u64 x, x; ld.u64 y, [x];"
                     "st.global.u32 [y], 7; ld.param.u64 y, [a]; st.global.u32 [y + 4], 8;")));
  EXPECT_THAT(read(data, 2), ElementsAre(7, 8));
}

// No card has confirmed the values below, which follow from the PTX ISA.
TEST_F(NewerCards, PackedFloatsAreComputedApart) {
  const std::string pairs = "mov.f32 a, 1.5; mov.f32 b, -2.0; mov.b64 x, {a, b}; mov.b64 y, {b, b};";
  EXPECT_THAT(on_blackwell(pairs + "add.f32x2 x, x, y; mov.b64 {a, b}, x;"), ElementsAre(-0.5F, -4.0F));
  EXPECT_THAT(on_blackwell(pairs + "sub.f32x2 x, x, y; mov.b64 {a, b}, x;"), ElementsAre(3.5F, 0.0F));
  EXPECT_THAT(on_blackwell(pairs + "mul.f32x2 x, x, y; mov.b64 {a, b}, x;"), ElementsAre(-3.0F, 4.0F));
  EXPECT_THAT(on_blackwell(pairs + "fma.rn.f32x2 x, x, y, x; mov.b64 {a, b}, x;"), ElementsAre(-1.5F, 2.0F));
}

TEST_F(NewerCards, ExtremesTakeThreeInputsOrAWholeWarp) {
  EXPECT_THAT(on_blackwell("max.f32 a, 1.0, -5.0, 2.0; max.abs.f32 b, 1.0, -5.0, 2.0;"),
              ElementsAre(2.0F, 5.0F));
  EXPECT_THAT(on_blackwell("cvt.rn.f32.u32 c, t; sub.f32 c, c, 20.0;"
                           "redux.sync.min.f32 a, c, -1; redux.sync.max.abs.f32 b, c, -1;"),
              ElementsAre(-20.0F, 20.0F));
}

TEST_F(NewerCards, HalvesAreAddedToFloats) {
  EXPECT_THAT(
      on_blackwell(
          "mov.b16 h, 0x4200; mov.b32 c, 0f3e800000; add.f32.f16 a, h, c; fma.rn.f32.f16 b, h, h, c;"),
      ElementsAre(3.25F, 9.25F));
}

}  // namespace
