#include "textures/observations.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "textures/images.hpp"

namespace textures {
namespace {

constexpr int kQueries = 64;
constexpr int kQueriesOfOneTexture = 51;

struct Shape {
  const char* name;
  Lookup lookup;
  cudaExtent extent;
  unsigned flags = 0;
};

constexpr auto kShapes = std::to_array<Shape>({
    {"1-D", Lookup::Plain1D, {7, 0, 0}},
    {"2-D", Lookup::Plain2D, {7, 5, 0}},
    {"3-D", Lookup::Plain3D, {7, 5, 3}},
    {"layered 1-D", Lookup::Layered1D, {7, 0, 3}, cudaArrayLayered},
    {"layered 2-D", Lookup::Layered2D, {7, 5, 3}, cudaArrayLayered},
    {"cubemap", Lookup::Cubemap, {4, 4, 6}, cudaArrayCubemap},
    {"layered cubemap", Lookup::LayeredCubemap, {4, 4, 12}, cudaArrayCubemap | cudaArrayLayered},
});

struct Format {
  const char* name;
  int bits;
  cudaChannelFormatKind kind;
  bool is_normalized = false;

  cudaChannelFormatDesc with(int channels) const {
    return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 2 ? bits : 0, kind};
  }
  bool can_filter() const { return is_normalized || kind == cudaChannelFormatKindFloat; }
};

constexpr auto kFormats = std::to_array<Format>({
    {"f32", 32, cudaChannelFormatKindFloat},
    {"f16", 16, cudaChannelFormatKindFloat},
    {"unorm8", 8, cudaChannelFormatKindUnsigned, true},
    {"snorm8", 8, cudaChannelFormatKindSigned, true},
    {"unorm16", 16, cudaChannelFormatKindUnsigned, true},
    {"snorm16", 16, cudaChannelFormatKindSigned, true},
    {"u8", 8, cudaChannelFormatKindUnsigned},
    {"s8", 8, cudaChannelFormatKindSigned},
    {"u16", 16, cudaChannelFormatKindUnsigned},
    {"s16", 16, cudaChannelFormatKindSigned},
    {"u32", 32, cudaChannelFormatKindUnsigned},
    {"s32", 32, cudaChannelFormatKindSigned},
});

constexpr auto kOddFloats =
    std::to_array<float>({NAN, INFINITY, -INFINITY, 0.0F, -0.0F, 1e-40F, -1e-40F, -1e-30F, 1, -1, 0.5F,
                          0x1.fffffep-1F, 1e5F + 0.25F, -1e9F, 0x1p23F + 1, 3e38F});

/// Its numbers are the same with every compiler and library.
class Random {
 public:
  uint32_t next() {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return state_ >> 32;
  }
  int below(size_t end) { return static_cast<int>(next() % end); }
  /// The exact product is rounded once, so it does not matter whether the compiler fuses operations.
  float between(int low, int high) { return static_cast<float>(low + (high - low) * (next() * 0x1p-32)); }
  float odd_or_between(int low, int high) {
    return below(8) == 0 ? kOddFloats[below(kOddFloats.size())] : between(low, high);
  }

  Bytes bytes(size_t size) {
    Bytes drawn(size);
    for (uint8_t& byte : drawn) byte = next();
    return drawn;
  }
  /// Any bits do for halves. Most single floats must be of a similar size for their sums to tell anything.
  Bytes texels(cudaChannelFormatDesc format, cudaExtent extent) {
    Bytes drawn = bytes(bytes_of(format, extent));
    for (size_t at = 0; format.f == cudaChannelFormatKindFloat && format.x == 32 && at < drawn.size();
         at += sizeof(float)) {
      const int scale = below(16);
      const float value = below(4) == 0 ? odd_or_between(-1, 1) : std::ldexp(between(-1, 1), scale);
      std::memcpy(&drawn[at], &value, sizeof value);
    }
    return drawn;
  }

 private:
  uint64_t state_ = 1;
};

void add_to(uint64_t& digest, const Bytes& bytes) {
  for (const uint8_t byte : bytes) digest = (digest ^ byte) * 0x100000001b3 + 1;
}

/// A cube's directions have a longest part of 1, since a card divides by that only approximately.
Query draw_query(Random& random, const Shape& shape, bool is_normalized) {
  constexpr std::array kLayers = {0, 1, 2, 3, 65536, -1};
  std::array<float, 3> at{};
  if ((shape.flags & cudaArrayCubemap) != 0) {
    for (float& part : at) part = random.below(8) == 0 ? 1 : random.between(-1, 1);
    const int longest = random.below(3);
    at[longest] = random.below(2) == 0 ? -1 : 1;
  } else {
    const std::array sizes = {shape.extent.width, shape.extent.height, shape.extent.depth};
    for (size_t axis = 0; axis < at.size(); ++axis) {
      const int size = is_normalized ? 1 : static_cast<int>(sizes[axis]);
      at[axis] = random.below(2) == 0 ? random.between(0, size) : random.odd_or_between(-2 * size, 3 * size);
    }
  }
  return {0, at[0], at[1], at[2], kLayers[random.below(kLayers.size())]};
}

/// Uses every address mode on every axis, with both kinds of coordinates. The lanes of a warp hold several
/// textures.
void add_lookups(uint64_t& digest, Random& random, const Shape& shape, const cudaResourceDesc& resource,
                 const Format& format, bool filters) {
  std::vector<cudaTextureObject_t> objects;
  std::vector<Query> queries;
  for (int variant = 0; variant < 8; ++variant) {
    cudaTextureDesc sampling = {
        .filterMode = filters ? cudaFilterModeLinear : cudaFilterModePoint,
        .readMode = format.is_normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
        .borderColor = {1, -1, 0, 2},
        .normalizedCoords = variant / 4};
    for (int axis = 0; axis < 3; ++axis)
      sampling.addressMode[axis] = static_cast<cudaTextureAddressMode>((variant + axis) % 4);
    objects.push_back(make_texture(resource, sampling));
    for (int i = 0; i < kQueriesOfOneTexture; ++i) {
      queries.push_back(draw_query(random, shape, sampling.normalizedCoords != 0));
      queries.back().object = objects.back();
    }
  }
  add_to(digest, answers(shape.lookup, queries));
  for (const cudaTextureObject_t object : objects) cudaDestroyTextureObject(object);
}

void observe_array(Observations& seen, const Shape& shape, const Format& format, int channels) {
  Random random;
  cudaArray_t array = make_array(format.with(channels), shape.extent,
                                 random.texels(format.with(channels), shape.extent), shape.flags);
  uint64_t& digest = seen[std::string(shape.name) + " " + format.name];
  add_lookups(digest, random, shape, resource_of(array), format, false);
  if (format.can_filter()) add_lookups(digest, random, shape, resource_of(array), format, true);
  cudaFreeArray(array);
}

void observe_memory(Observations& seen, const Format& format, int channels) {
  constexpr size_t kPitch = 160;
  Random random;
  const cudaChannelFormatDesc texel = format.with(channels);
  void* memory = upload(random.texels(texel, {5 * kPitch / bytes_of(texel), 1, 1}));
  add_lookups(seen[std::string("pitched ") + format.name], random, kShapes[1],
              pitched(memory, texel, 7, 5, kPitch), format, format.can_filter());
  const cudaTextureObject_t texture = make_texture(
      linear(memory, texel, 5 * kPitch),
      {.readMode = format.is_normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType});
  std::vector<Query> queries(kQueries, {texture});
  for (Query& query : queries) query.layer = random.below(5 * kPitch / bytes_of(texel));
  add_to(seen[std::string("linear ") + format.name], answers(Lookup::Fetch, queries));
  cudaDestroyTextureObject(texture);
  cudaFree(memory);
}

std::vector<int3> draw_places(Random& random, const Shape& shape, SurfaceUse use, int row_bytes) {
  const int margin = use.mode == cudaBoundaryModeTrap ? 0 : 2;
  const auto along = [&](size_t size) {
    return random.below(std::max<size_t>(size, 1) + margin + margin) - margin;
  };
  std::vector<int3> places(kQueries);
  for (int3& place : places)
    place = {along(row_bytes / use.bytes) * use.bytes, along(shape.extent.height), along(shape.extent.depth)};
  return places;
}

void add_surface_use(uint64_t& digest, Random& random, const Shape& shape, cudaChannelFormatDesc format,
                     SurfaceUse use) {
  cudaArray_t array = make_array(format, shape.extent, random.bytes(bytes_of(format, shape.extent)),
                                 shape.flags | cudaArraySurfaceLoadStore);
  use.surface = make_surface(array);
  const std::vector<int3> places =
      draw_places(random, shape, use, static_cast<int>(shape.extent.width * bytes_of(format)));
  add_to(digest, read_at(use, places));
  int3* given = upload(places);
  void* values = upload(random.bytes(kQueries * sizeof(uint4)));
  write_surface(use, given, static_cast<uint4*>(values), kQueries);
  add_to(digest, contents_of(array));
  cudaDestroySurfaceObject(use.surface);
  cudaFreeArray(array);
  cudaFree(given);
  cudaFree(values);
}

cudaError_t try_array(cudaExtent extent, unsigned flags = 0, cudaChannelFormatDesc format = kFloat) {
  cudaFreeArray(make_array(format, extent, {}, flags));
  return cudaGetLastError();
}

cudaError_t try_texture(const cudaResourceDesc& resource, const cudaTextureDesc& sampling = {}) {
  cudaDestroyTextureObject(make_texture(resource, sampling));
  return cudaGetLastError();
}

}  // namespace

/// Notes a value under the text of its expression.
#define OBSERVE(...) (seen[#__VA_ARGS__] = (__VA_ARGS__), cudaGetLastError())

Observations observe_lookups() {
  Observations seen;
  for (const Format& format : kFormats) {
    for (const int channels : {1, 2, 4}) {
      observe_memory(seen, format, channels);
      observe_array(seen, kShapes[1], format, channels);
      observe_array(seen, {"gather", Lookup::Gather, {7, 5, 0}, cudaArrayTextureGather}, format, channels);
    }
    for (const Shape& shape : kShapes) {
      if (format.can_filter()) observe_array(seen, shape, format, 4);
    }
  }
  for (const Shape& shape : std::to_array<Shape>({
           {"level", Lookup::Level, {7, 5, 0}},
           {"1-D of 2-D", Lookup::Plain1D, {7, 5, 0}},
           {"2-D of 1-D", Lookup::Plain2D, {7, 0, 0}},
           {"2-D of layered", Lookup::Plain2D, {7, 5, 3}, cudaArrayLayered},
           {"layered of 2-D", Lookup::Layered2D, {7, 5, 0}},
           {"cubemap of layered", Lookup::Cubemap, {4, 4, 12}, cudaArrayCubemap | cudaArrayLayered},
           {"8192 wide", Lookup::Plain2D, {8191, 3, 0}},
           {"16384 wide", Lookup::Plain2D, {16383, 3, 0}},
           {"65536 high", Lookup::Plain2D, {3, 65535, 0}},
           {"4096 deep", Lookup::Plain3D, {3, 3, 4095}},
           {"16384 deep", Lookup::Plain3D, {3, 3, 16383}},
       }))
    observe_array(seen, shape, kFormats[2], 1);
  return seen;
}

Observations observe_borders() {
  Observations seen;
  for (const Format& format : kFormats) {
    Random random;
    cudaArray_t array = make_array(format.with(4), {2, 2, 0});
    std::vector<Query> queries(kQueries, {.x = -3});
    for (Query& query : queries) {
      cudaTextureDesc sampling = {
          .addressMode = {cudaAddressModeBorder},
          .readMode = format.is_normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType};
      for (float& colour : sampling.borderColor)
        colour = random.below(4) == 0 ? std::bit_cast<float>(random.next()) : random.odd_or_between(-1, 1);
      query.object = make_texture(resource_of(array), sampling);
    }
    add_to(seen[std::string("border ") + format.name], answers(Lookup::Plain2D, queries));
    for (const Query& query : queries) cudaDestroyTextureObject(query.object);
    cudaFreeArray(array);
  }
  return seen;
}

Observations observe_surfaces() {
  Observations seen;
  for (const Shape& shape : kShapes) {
    Random random;
    for (const cudaSurfaceBoundaryMode mode :
         {cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap}) {
      uint64_t& digest = seen["surface " + std::string(shape.name) + " mode " + std::to_string(mode)];
      for (const int bytes : {1, 4, 8, 16}) {
        for (const int channels : {1, 4})
          add_surface_use(digest, random, shape, kFormats.back().with(channels),
                          {0, shape.lookup, bytes, mode});
      }
    }
  }
  return seen;
}

Observations observe_copies() {
  Observations seen;
  Random random;
  const Bytes source = random.bytes(1024);
  void* memory = upload(source);
  cudaArray_t flat = make_array(kInt, {7, 5, 0}, random.bytes(140));
  cudaArray_t wide = make_array(kInt, {9, 4, 0}, random.bytes(144));
  cudaArray_t deep = make_array(kInt, {7, 5, 3}, random.bytes(420));
  Bytes host(256);
  const auto observe = [&](const char* name, cudaError_t error) {
    uint64_t& digest = seen[name] = error;
    for (cudaArray_t array : {flat, wide, deep}) add_to(digest, contents_of(array));
    add_to(digest, host);
  };
  observe("copy 2-D in", cudaMemcpy2DToArray(flat, 4, 1, source.data(), 40, 20, 3, cudaMemcpyHostToDevice));
  observe("copy 2-D in, async", cudaMemcpy2DToArrayAsync(wide, 8, 2, memory, 32, 12, 2, cudaMemcpyDefault));
  observe("copy 2-D out", cudaMemcpy2DFromArray(host.data(), 24, flat, 8, 2, 16, 3, cudaMemcpyDeviceToHost));
  observe("copy 2-D out, async",
          cudaMemcpy2DFromArrayAsync(host.data(), 8, wide, 4, 0, 8, 4, cudaMemcpyDeviceToHost));
  observe("copy 2-D across", cudaMemcpy2DArrayToArray(wide, 12, 1, flat, 4, 2, 24, 3));
  observe("copy bytes in", cudaMemcpyToArray(flat, 8, 1, source.data(), 88, cudaMemcpyHostToDevice));
  observe("copy bytes in, async", cudaMemcpyToArrayAsync(wide, 0, 0, memory, 144, cudaMemcpyDeviceToDevice));
  observe("copy bytes out", cudaMemcpyFromArray(host.data(), flat, 20, 0, 100, cudaMemcpyDeviceToHost));
  observe("copy bytes out, async",
          cudaMemcpyFromArrayAsync(host.data(), wide, 4, 3, 8, cudaMemcpyDeviceToHost));
  observe("copy bytes across", cudaMemcpyArrayToArray(flat, 4, 0, wide, 8, 1, 92));
  cudaMemcpy3DParms copy = {.srcPos = {0, 1, 1},
                            .srcPtr = {memory, 32, 32, 6},
                            .dstArray = deep,
                            .dstPos = {2, 1, 1},
                            .extent = {4, 3, 2},
                            .kind = cudaMemcpyDeviceToDevice};
  observe("copy 3-D in", cudaMemcpy3D(&copy));
  copy = {.srcArray = deep,
          .srcPos = {1, 2, 2},
          .dstArray = wide,
          .dstPos = {3, 1, 0},
          .extent = {5, 2, 1},
          .kind = cudaMemcpyDeviceToDevice};
  observe("copy 3-D across, async", cudaMemcpy3DAsync(&copy));
  for (cudaArray_t array : {flat, wide, deep}) cudaFreeArray(array);
  cudaFree(memory);
  return seen;
}

Observations observe_queries() {
  Observations seen;
  for (const Shape& shape : kShapes) {
    cudaArray_t array = make_array(kFloat, shape.extent, {}, shape.flags | cudaArraySurfaceLoadStore);
    const cudaTextureObject_t texture = make_texture(
        resource_of(array), {.addressMode = {cudaAddressModeMirror}, .filterMode = cudaFilterModeLinear});
    const cudaSurfaceObject_t surface = make_surface(array);
    uint64_t& digest = seen[std::string("queries of ") + shape.name];
    add_to(digest, answers(Lookup::TextureSize, {{texture}}));
    add_to(digest, answers(Lookup::SurfaceSize, {{surface}}));
    cudaExtent extent{};
    unsigned flags = 0;
    cudaChannelFormatDesc format{};
    cudaTextureDesc sampling{};
    std::array<cudaResourceDesc, 2> resources{};
    cudaArrayGetInfo(nullptr, &extent, &flags, array);
    cudaGetChannelDesc(&format, array);
    cudaGetTextureObjectTextureDesc(&sampling, texture);
    cudaGetTextureObjectResourceDesc(&resources.front(), texture);
    cudaGetSurfaceObjectResourceDesc(&resources.back(), surface);
    for (const size_t value :
         std::initializer_list<size_t>{extent.width, extent.height, extent.depth, flags, bytes_of(format),
                                       format.f, sampling.addressMode[0], sampling.filterMode})
      add_to(digest, {static_cast<uint8_t>(value)});
    for (const cudaResourceDesc& resource : resources)
      add_to(digest, {static_cast<uint8_t>(resource.res.array.array == array)});
    cudaDestroyTextureObject(texture);
    cudaDestroySurfaceObject(surface);
    cudaFreeArray(array);
  }
  for (const int channels : {1, 2, 4}) {
    const cudaChannelFormatDesc format = kFormats[0].with(channels);
    size_t texels = 0;
    cudaDeviceGetTexture1DLinearMaxWidth(&texels, &format, 0);
    seen["most linear texels of " + std::to_string(channels)] = texels;
  }
  return seen;
}

Observations observe_mistakes() {
  Observations seen;
  cudaGetLastError();
  OBSERVE(try_array({0, 0, 0}));
  OBSERVE(try_array({4, 0, 4}));
  OBSERVE(try_array({4, 4, 0}, cudaArrayLayered));
  OBSERVE(try_array({4, 5, 6}, cudaArrayCubemap));
  OBSERVE(try_array({4, 4, 7}, cudaArrayCubemap | cudaArrayLayered));
  OBSERVE(try_array({4, 4, 4}, cudaArrayTextureGather));
  OBSERVE(try_array({4, 4, 0}, 0x1000));
  OBSERVE(try_array({131072, 0, 0}));
  OBSERVE(try_array({131073, 0, 0}));
  OBSERVE(try_array({32769, 0, 0}, cudaArraySurfaceLoadStore));
  OBSERVE(try_array({2, 2, 32768}));
  OBSERVE(try_array({2, 2, 32768}, cudaArraySurfaceLoadStore));
  OBSERVE(try_array({16385, 2, 2}));
  OBSERVE(try_array({2, 2, 2049}, cudaArrayLayered));
  OBSERVE(try_array({4, 4, 0}, 0, {32, 32, 32, 0, cudaChannelFormatKindFloat}));
  OBSERVE(try_array({4, 4, 0}, 0, {8, 0, 0, 0, cudaChannelFormatKindFloat}));
  OBSERVE(try_array({4, 4, 0}, 0, {8, 16, 0, 0, cudaChannelFormatKindSigned}));

  Bytes host = Random().bytes(1024);
  uint8_t* memory = upload(host);
  OBSERVE(try_texture(linear(memory, kInt, 2048)));
  OBSERVE(try_texture(linear(memory + 256, kInt, 64)));
  OBSERVE(try_texture(linear(memory + 512, kInt, 64)));
  OBSERVE(try_texture(linear(nullptr, kInt, 64)));
  OBSERVE(try_texture(pitched(memory, kInt, 8, 8, 48)));
  OBSERVE(try_texture(pitched(memory, kInt, 8, 65001, 32)));
  OBSERVE(try_texture(linear(memory, kInt, 64), {.filterMode = cudaFilterModeLinear}));
  OBSERVE(try_texture(linear(memory, kFloat, 64), {.readMode = cudaReadModeNormalizedFloat}));
  OBSERVE(try_texture(resource_of(nullptr)));

  cudaArray_t array = make_array(kInt, {8, 4, 0}, host);
  OBSERVE(cudaMemcpy2DToArray(array, 0, 0, host.data(), 64, 36, 2, cudaMemcpyHostToDevice));
  OBSERVE(cudaMemcpy2DToArray(array, 0, 1, host.data(), 32, 32, 4, cudaMemcpyHostToDevice));
  OBSERVE(cudaMemcpy2DToArray(array, 0, 0, host.data(), 16, 32, 4, cudaMemcpyHostToDevice));
  OBSERVE(cudaMemcpy2DToArray(array, 0, 0, host.data(), 32, 32, 4, cudaMemcpyDeviceToHost));
  OBSERVE(cudaMemcpy2DToArray(nullptr, 0, 0, host.data(), 32, 32, 4, cudaMemcpyHostToDevice));
  OBSERVE(cudaMemcpyToArray(array, 0, 0, host.data(), 132, cudaMemcpyHostToDevice));
  OBSERVE(cudaMemcpyToArray(array, 40, 0, host.data(), 8, cudaMemcpyHostToDevice));

  // The x of a pointer's position counts texels, against NVIDIA's manual.
  const auto copy_3d_from = [&](size_t x, size_t pitch) {
    const cudaMemcpy3DParms copy = {.srcPos = {x, 1, 0},
                                    .srcPtr = {memory, pitch, pitch, 4},
                                    .dstArray = array,
                                    .extent = {4, 2, 1},
                                    .kind = cudaMemcpyDeviceToDevice};
    uint64_t digest = cudaMemcpy3D(&copy);
    if (digest == cudaSuccess) add_to(digest, contents_of(array));
    return digest;
  };
  OBSERVE(copy_3d_from(4, 64));
  OBSERVE(copy_3d_from(8, 32));
  OBSERVE(copy_3d_from(16, 32));
  OBSERVE(copy_3d_from(20, 32));

  const cudaTextureObject_t texture =
      make_texture(linear(memory, kInt, 22), {.addressMode = {cudaAddressModeBorder}, .borderColor = {1}});
  std::vector<Query> queries;
  for (const int index : {4, 5, 6, -1, 1 << 28, INT32_MIN})
    queries.push_back({.object = texture, .layer = index});
  add_to(seen["fetches outside"], answers(Lookup::Fetch, queries));
  add_to(seen["1-D of linear memory"], answers(Lookup::Plain1D, {{texture, 1}}));
  add_to(seen["fetch from an array"], answers(Lookup::Fetch, {{make_texture(resource_of(array))}}));
  return seen;
}

}  // namespace textures
