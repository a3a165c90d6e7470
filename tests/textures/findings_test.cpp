// Faults in the use of arrays, textures and surfaces, each beside its correct twin.
#include <array>
#include <atomic>
#include <utility>
#include "runtime/fixture.hpp"
#include "textures/images.hpp"

namespace textures {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using warpfuzz::FindingKind;

constexpr cudaChannelFormatDesc kFloat2 = {32, 32, 0, 0, cudaChannelFormatKindFloat};
constexpr cudaTextureDesc kFiltered = {.filterMode = cudaFilterModeLinear};

class TextureFindings : public RuntimeTest {
 protected:
  void expect_none() { EXPECT_EQ(new_kinds(), Kinds{}); }
  void expect_one(std::string_view kind, const std::string& words) {
    ASSERT_EQ(new_kinds(), Kinds{kind});
    EXPECT_THAT(findings[0].message, HasSubstr(words));
  }
  void expect_refusal(const std::string& words) {
    EXPECT_THAT(std::exchange(refusals, {}), ElementsAre(HasSubstr(words)));
    use_device("h100");
  }

  static cudaArray_t full_array() { return make_array(kInt, {7, 5, 0}, Bytes(140, 1)); }
  static cudaTextureObject_t texture_of(int* data) { return make_texture(linear(data, kInt, kBytes)); }
  static Bytes fetch(cudaTextureObject_t texture, int index = 0) {
    return answers(Lookup::Fetch, {{.object = texture, .layer = index}});
  }
  /// Only the first `bytes` of its two texels are set.
  static cudaTextureObject_t partly_set(size_t bytes, const cudaTextureDesc& sampling = {}) {
    cudaArray_t array = make_array(kFloat2, {2, 1, 0});
    cudaMemcpy2DToArray(array, 0, 0, Bytes(bytes).data(), bytes, bytes, 1, cudaMemcpyHostToDevice);
    return make_texture(resource_of(array), sampling);
  }
  static void sample(cudaTextureObject_t texture, float x, int channel, bool branches) {
    float* out = upload(std::vector{0.0F});
    use_sample(texture, upload(std::vector{x}), channel, branches, out);
    take(out, sizeof(float));
  }
};

TEST_F(TextureFindings, AFetchPastTheEndGivesZeroAndGoesOn) {
  int* data = device_ints(size_t{2} * kCount);
  cudaMemset(data, 1, 2 * kBytes);
  EXPECT_EQ(fetch(texture_of(data), kCount - 1)[0], 1);
  expect_none();
  EXPECT_THAT(fetch(texture_of(data), kCount), Each(0));
  expect_one("out-of-bounds",
             "fetch of texel 16 of the 16-texel texture object from cudaCreateTextureObject");
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

TEST_F(TextureFindings, ADescriptionThatIsLargerThanItsAllocation) {
  int* data = device_ints();
  make_texture(pitched(data, kInt, 8, 2, 32));
  expect_none();
  const cudaTextureObject_t texture = make_texture(pitched(data, kInt, 1, 3, 32));
  expect_one("out-of-bounds",
             "cudaCreateTextureObject describes 68 bytes at offset 0 of the 64-byte allocation");
  answers(Lookup::Plain2D, {{texture, 0, 1}});
  expect_none();
  answers(Lookup::Plain2D, {{texture, 0, 2}});
  expect_one("out-of-bounds", "4-byte read at offset 64 of the 64-byte allocation");
}

TEST_F(TextureFindings, ADescriptionOfHostOrFreedMemory) {
  alignas(512) static std::array<int, kCount> pageable;
  texture_of(pageable.data());
  expect_one("out-of-bounds", "no device memory");
  int* data = device_ints();
  cudaFree(data);
  texture_of(data);
  expect_one("use-after-free", "which has been freed");
  fetch(texture_of(pinned_ints()));
  expect_none();
}

TEST_F(TextureFindings, TheWrongKindOfLookup) {
  answers(Lookup::Plain1D, {{texture_of(device_ints())}});
  expect_one("out-of-bounds", "tex1Dfetch is for linear memory");
  read_at({make_surface(full_array()), Lookup::Plain1D}, {{}});
  expect_one("out-of-bounds",
             "1-D read of the 7 x 5 surface object from cudaCreateSurfaceObject, which is 2-D");
  answers(Lookup::Plain2D, {{make_texture(pitched(device_ints(), kInt, 0, 2, 32), {.normalizedCoords = 1})}});
  expect_one("out-of-bounds", "which is empty");
}

TEST_F(TextureFindings, ASurfaceTrapsOutsideItsRow) {
  const cudaSurfaceObject_t surface = make_surface(full_array());
  read_at({surface}, {{24, 4}});
  read_at({.surface = surface, .mode = cudaBoundaryModeZero}, {{28, 0}});
  expect_none();
  write_surface({surface}, upload(std::vector<int3>{{28, 0}}), upload(std::vector<uint4>(1)), 1);
  expect_one("out-of-bounds", "4-byte write at byte 28 of row 0 of the 7 x 5 surface object");
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

TEST_F(TextureFindings, ASurfaceCountsBytesInEveryMode) {
  read_at({.surface = make_surface(full_array()), .mode = cudaBoundaryModeClamp}, {{1, 0}});
  expect_one("misaligned", "counts bytes, not texels");
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorMisalignedAddress);
}

TEST_F(TextureFindings, AnAcceptedFaultGivesPoisonAndGoesOn) {
  warpfuzz::device::configure({.backend = {.model = warpfuzz::device::device_model_named("h100"),
                                           .accepts = [](const warpfuzz::Finding&) { return true; }}});
  const Bytes values = read_at({make_surface(full_array())}, {{0, 5}, {0, 4}});
  EXPECT_EQ(values[sizeof(uint4)], 1);
  EXPECT_TRUE(warpfuzz::device::case_summary().poisoned);
  fetch(0);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

TEST_F(TextureFindings, ACopyThatLeavesItsArray) {
  cudaArray_t array = full_array();
  Bytes host(256);
  cudaMemcpy2DToArray(array, 4, 0, host.data(), 32, 24, 5, cudaMemcpyHostToDevice);
  expect_none();
  cudaMemcpy2DToArray(array, 4, 0, host.data(), 32, 28, 2, cudaMemcpyHostToDevice);
  expect_one(
      "out-of-bounds",
      "copies 28 bytes of a row, starting at 4, but the 7 x 5 CUDA array from cudaMalloc3DArray has 28");
  const Bytes before = contents_of(array);
  cudaMemcpyToArray(array, 0, 0, host.data(), 144, cudaMemcpyHostToDevice);
  expect_one("out-of-bounds", "rows, starting at 5");
  EXPECT_EQ(contents_of(array), before);
}

TEST_F(TextureFindings, AHandleIsNoPointer) {
  cudaArray_t array = full_array();
  cudaMemset(array, 0, 4);
  expect_one("out-of-bounds", "through the handle of the 7 x 5 CUDA array");
  cudaFree(array);
  expect_one("out-of-bounds", "cannot free the 7 x 5 CUDA array");
  cudaFreeArray(reinterpret_cast<cudaArray_t>(device_ints()));
  expect_one("out-of-bounds", "a value that is no CUDA array");
  EXPECT_EQ(cudaFreeArray(array), cudaSuccess);
  cudaFreeArray(array);
  expect_one("use-after-free", "which has been freed");
}

TEST_F(TextureFindings, AKernelGetsSomethingOtherThanATexture) {
  fetch(0);
  expect_one("out-of-bounds", "read through a null texture object");
  use_device("h100");
  answers(Lookup::Plain2D, {{make_surface(full_array())}});
  expect_one("out-of-bounds", "in place of a texture object");
  use_device("h100", {}, 2);
  const cudaTextureObject_t texture = texture_of(device_ints());
  cudaSetDevice(1);
  fetch(texture);
  expect_one("out-of-bounds", "which is on device 0");
  cudaSetDevice(0);
}

TEST_F(TextureFindings, ADestroyedObject) {
  const cudaTextureObject_t texture = texture_of(device_ints());
  look_up(Lookup::Fetch, upload(std::vector<Query>{{texture}}), upload(std::vector<uint4>(1)), 1);
  cudaDestroyTextureObject(texture);
  expect_none();
  cudaDestroyTextureObject(texture);
  expect_one("use-after-free", "which has been destroyed");
  fetch(texture);
  expect_one("use-after-free", "read through the 16-texel texture object");
}

TEST_F(TextureFindings, AnObjectOutlivesItsDestructionForAKernelThatIsHeldBack) {
  const cudaTextureObject_t texture = texture_of(device_ints());
  const Query* query = upload(std::vector<Query>{{texture}});
  uint4* result = upload(std::vector<uint4>(1));
  std::atomic<bool> may_end = false;
  cudaLaunchHostFunc(
      nullptr, [](void* flag) { static_cast<std::atomic<bool>*>(flag)->wait(false); }, &may_end);
  look_up(Lookup::Fetch, query, result, 1);
  EXPECT_EQ(cudaDestroyTextureObject(texture), cudaSuccess);
  may_end = true;
  may_end.notify_all();
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  expect_none();
}

TEST_F(TextureFindings, FreedMemoryBeneathALiveObject) {
  cudaArray_t array = full_array();
  const cudaTextureObject_t texture = make_texture(resource_of(array));
  cudaFreeArray(array);
  answers(Lookup::Plain2D, {{texture}});
  expect_one("use-after-free", "the 7 x 5 CUDA array from cudaMalloc3DArray, which has been freed");
}

TEST_F(TextureFindings, WhatIsNeverDestroyedLeaksUntilAReset) {
  use_device("h100", checks_with(FindingKind::Leak, true));
  cudaArray_t array = full_array();
  const cudaSurfaceObject_t surface = make_surface(array);
  cudaDeviceReset();
  EXPECT_EQ(new_kinds(), (Kinds{"leak", "leak"}));
  cudaDestroySurfaceObject(surface);
  cudaFreeArray(array);
  expect_none();
}

TEST_F(TextureFindings, AnUnsetChannelMattersOnlyIfItIsUsed) {
  const cudaTextureObject_t texture = partly_set(sizeof(float));
  sample(texture, 0.5F, 0, true);
  sample(texture, 0.5F, 1, false);
  expect_none();
  sample(texture, 0.5F, 1, true);
  expect_one("uninitialized-read", "the bytes came from the 2 x 1 CUDA array");
}

TEST_F(TextureFindings, AnUnsetNeighbourMattersOnlyOffTheCentre) {
  const cudaTextureObject_t texture = partly_set(sizeof(float2), kFiltered);
  sample(texture, 0.5F, 0, false);
  expect_none();
  sample(texture, 0.51F, 0, false);
  expect_one("uninitialized-read", "is computed with and stored");
}

TEST_F(TextureFindings, AnUnsetCoordinate) {
  void* x = nullptr;
  cudaMalloc(&x, sizeof(float));
  use_sample(partly_set(2 * sizeof(float2)), static_cast<float*>(x), 0, false, upload(std::vector{0.0F}));
  expect_one("uninitialized-read", "decides an address");
}

TEST_F(TextureFindings, ASurfaceWriteSetsItsTexel) {
  cudaArray_t array = make_array(kFloat2, {2, 1, 0});
  write_surface({.surface = make_surface(array), .bytes = 8}, upload(std::vector<int3>(1)),
                upload(std::vector<uint4>(1)), 1);
  sample(make_texture(resource_of(array)), 0.5F, 1, true);
  expect_none();
  sample(make_texture(resource_of(array)), 1.5F, 1, true);
  expect_one("uninitialized-read", "decides a branch");
}

TEST_F(TextureFindings, ReadsMissTheLaunchsOwnWrites) {
  int* data = device_ints();
  const cudaSurfaceObject_t surface = make_surface(full_array());
  store_then_fetch(data, 1, texture_of(data));
  write_then_read(surface, 4, data);
  expect_none();
  store_then_fetch(data, 0, texture_of(data));
  expect_one("data-race", "texture and surface reads are only for data that the launch does not write");
  write_then_read(surface, 0, data);
  expect_one("data-race", "non-coherent");
}

TEST_F(TextureFindings, ClampedWritesMeet) {
  const SurfaceUse use = {.surface = make_surface(full_array()), .mode = cudaBoundaryModeClamp};
  const uint4* values = upload(std::vector<uint4>{{1}, {2}});
  write_surface(use, upload(std::vector<int3>{{20, 0}, {28, 0}}), values, 2, 2);
  expect_none();
  write_surface(use, upload(std::vector<int3>{{24, 0}, {28, 0}}), values, 2, 2);
  expect_one("data-race", "CUDA array");
}

TEST_F(TextureFindings, ALookupIsHeldToStreamOrder) {
  cudaArray_t array = full_array();
  const Query* query = upload(std::vector<Query>{{make_texture(resource_of(array)), 0, 1}});
  uint4* result = upload(std::vector<uint4>(1));
  const int* source = device_ints();
  look_up(Lookup::Plain2D, query, result, 1, new_stream());
  cudaMemcpy2DToArrayAsync(array, 0, 0, source, 28, 28, 1, cudaMemcpyDeviceToDevice, new_stream());
  expect_none();
  cudaMemcpy2DToArrayAsync(array, 0, 1, source, 28, 28, 1, cudaMemcpyDeviceToDevice, new_stream());
  expect_one("stream-race", "CUDA array");
}

TEST_F(TextureFindings, ASurfaceWriteIsHeldToStreamOrder) {
  cudaArray_t array = full_array();
  const int3* place = upload(std::vector<int3>(1));
  const uint4* value = upload(std::vector<uint4>(1));
  cudaStream_t stream = new_stream();
  launch_captured(stream, 1, [&, surface = make_surface(array)] {
    write_surface({surface}, place, value, 1, 1, stream);
  });
  cudaStreamSynchronize(stream);
  EXPECT_EQ(contents_of(array)[0], 0);
  expect_none();
  write_surface({make_surface(array)}, place, value, 1, 1, stream);
  contents_of(array);
  expect_one("stream-race", "CUDA array");
}

TEST_F(TextureFindings, AGraphMayTextureFromItsOwnMemoryAndCopyToAnArray) {
  cudaArray_t array = full_array();
  Query* query = upload(std::vector<Query>(1));
  uint4* result = upload(std::vector<uint4>(1));
  auto* staged = reinterpret_cast<Query*>(pinned_ints());
  cudaStream_t stream = new_stream();
  launch_captured(stream, 2, [&] {
    void* memory = nullptr;
    cudaMallocAsync(&memory, kBytes, stream);
    cudaMemsetAsync(memory, 9, kBytes, stream);
    *staged = {texture_of(static_cast<int*>(memory))};
    cudaMemcpyAsync(query, staged, sizeof(Query), cudaMemcpyHostToDevice, stream);
    look_up(Lookup::Fetch, query, result, 1, stream);
    const cudaMemcpy3DParms copy = {.srcPtr = {result, 16, 4, 1},
                                    .dstArray = array,
                                    .extent = {1, 1, 1},
                                    .kind = cudaMemcpyDeviceToDevice};
    cudaMemcpy3DAsync(&copy, stream);
    cudaFreeAsync(memory, stream);
  });
  cudaStreamSynchronize(stream);
  EXPECT_EQ(contents_of(array)[0], 9);
  expect_none();
}

TEST_F(TextureFindings, WhatIsNotImplementedIsRefusedByName) {
  make_texture(resource_of(full_array()), {.sRGB = 1});
  expect_refusal("sRGB");
  make_texture(resource_of(full_array()), {.maxAnisotropy = 2});
  expect_refusal("maxAnisotropy");
  make_texture(resource_of(full_array()), {.seamlessCubemap = 1});
  expect_refusal("seamlessCubemap");
  make_array({8, 8, 8, 8, cudaChannelFormatKindUnsignedBlockCompressed1}, {4, 4, 0});
  expect_refusal("block-compressed");
  make_array(kInt, {4, 4, 0}, {}, cudaArraySparse);
  expect_refusal("cudaArraySparse");
  cudaMallocMipmappedArray(nullptr, &kInt, {4, 4, 0}, 2);
  expect_refusal("cudaMallocMipmappedArray");
  const cudaResourceViewDesc view{};
  cudaCreateTextureObject(nullptr, nullptr, nullptr, &view);
  expect_refusal("cudaResourceViewDesc");
  answers(Lookup::Gradient, {{make_texture(resource_of(full_array()))}});
  expect_refusal("its gradients");
}

TEST_F(TextureFindings, AGpuRefusesThemByName) {
  warpfuzz::device::configure(
      {.backend = {.model = warpfuzz::device::device_model_named("h100")},
       .on_refusal = [this](const std::string& message) { refusals.push_back(message); },
       .gpu = warpfuzz::gpu::Options{.driver_file = EMULATED_DRIVER}});
  EXPECT_EQ(texture_of(device_ints()), 0U);
  expect_refusal("cudaCreateTextureObject only on the emulator");
}

}  // namespace
}  // namespace textures
