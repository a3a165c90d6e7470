#include "textures/images.hpp"

#include <algorithm>

namespace textures {
namespace {

cudaExtent at_least_one(cudaExtent extent) {
  return {extent.width, std::max<size_t>(extent.height, 1), std::max<size_t>(extent.depth, 1)};
}

cudaPitchedPtr packed(const Bytes& texels, cudaChannelFormatDesc format, cudaExtent extent) {
  return {const_cast<uint8_t*>(texels.data()), extent.width * bytes_of(format), extent.width,
          at_least_one(extent).height};
}

}  // namespace

size_t bytes_of(cudaChannelFormatDesc format, cudaExtent extent) {
  const auto [width, height, depth] = at_least_one(extent);
  return width * height * depth * (format.x + format.y + format.z + format.w) / 8;
}

cudaArray_t make_array(cudaChannelFormatDesc format, cudaExtent extent, const Bytes& texels, unsigned flags) {
  cudaArray_t array = nullptr;
  if (cudaMalloc3DArray(&array, &format, extent, flags) != cudaSuccess || texels.empty()) return array;
  const cudaMemcpy3DParms copy = {.srcPtr = packed(texels, format, extent),
                                  .dstArray = array,
                                  .extent = at_least_one(extent),
                                  .kind = cudaMemcpyHostToDevice};
  cudaMemcpy3D(&copy);
  cudaStreamSynchronize(nullptr);
  return array;
}

Bytes contents_of(cudaArray_t array) {
  cudaChannelFormatDesc format{};
  cudaExtent extent{};
  cudaArrayGetInfo(&format, &extent, nullptr, array);
  Bytes texels(bytes_of(format, extent));
  const cudaMemcpy3DParms copy = {.srcArray = array,
                                  .dstPtr = packed(texels, format, extent),
                                  .extent = at_least_one(extent),
                                  .kind = cudaMemcpyDeviceToHost};
  cudaMemcpy3D(&copy);
  return texels;
}

cudaResourceDesc resource_of(cudaArray_t array) {
  return {.resType = cudaResourceTypeArray, .res = {.array = {array}}};
}

cudaResourceDesc linear(void* memory, cudaChannelFormatDesc format, size_t bytes) {
  return {.resType = cudaResourceTypeLinear, .res = {.linear = {memory, format, bytes}}};
}

cudaResourceDesc pitched(void* memory, cudaChannelFormatDesc format, size_t width, size_t height,
                         size_t pitch) {
  return {.resType = cudaResourceTypePitch2D, .res = {.pitch2D = {memory, format, width, height, pitch}}};
}

cudaTextureObject_t make_texture(const cudaResourceDesc& resource, const cudaTextureDesc& sampling) {
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  return texture;
}

cudaSurfaceObject_t make_surface(cudaArray_t array) {
  const cudaResourceDesc resource = resource_of(array);
  cudaSurfaceObject_t surface = 0;
  cudaCreateSurfaceObject(&surface, &resource);
  return surface;
}

void* upload_bytes(const void* data, size_t size) {
  void* memory = nullptr;
  cudaMalloc(&memory, size);
  cudaMemcpy(memory, data, size, cudaMemcpyHostToDevice);
  cudaStreamSynchronize(nullptr);
  return memory;
}

Bytes take(void* memory, size_t size) {
  Bytes bytes(size);
  cudaMemcpy(bytes.data(), memory, size, cudaMemcpyDeviceToHost);
  cudaFree(memory);
  return bytes;
}

Bytes answers(Lookup lookup, const std::vector<Query>& queries) {
  Query* given = upload(queries);
  uint4* results = upload(std::vector<uint4>(queries.size()));
  look_up(lookup, given, results, static_cast<int>(queries.size()));
  cudaFree(given);
  return take(results, queries.size() * sizeof(uint4));
}

Bytes read_at(SurfaceUse use, const std::vector<int3>& places) {
  int3* given = upload(places);
  uint4* values = upload(std::vector<uint4>(places.size()));
  read_surface(use, given, values, static_cast<int>(places.size()));
  cudaFree(given);
  return take(values, places.size() * sizeof(uint4));
}

}  // namespace textures
