#include <algorithm>
#include <optional>

#include "cuda/runtime_api/arrays.hpp"

namespace warpfuzz::runtime_api {
namespace {

/// One side of a copy: a place in an array, or else memory with a pitch.
struct CopySide {
  std::optional<cudaArray_const_t> array;
  ArrayPosition at;
  Pitched memory;
};

CopySide in_array(cudaArray_const_t array, size_t x, size_t y, size_t z = 0) { return {array, {x, y, z}}; }
CopySide in_memory(const void* pointer, size_t pitch = 0) { return {.memory = {address_of(pointer), pitch}}; }

Image image_of(Context& context, cudaArray_const_t array) {
  return find_array(context, array).origin.texture->image;
}

Copy copy_between(Context& context, const CopySide& to, const CopySide& from, Extent extent,
                  cudaMemcpyKind kind) {
  require(kind == cudaMemcpyDefault || kind == cudaMemcpyDeviceToDevice ||
              (kind == cudaMemcpyHostToDevice && !from.array) ||
              (kind == cudaMemcpyDeviceToHost && !to.array),
          cudaErrorInvalidMemcpyDirection);
  const auto rows_of = [&](const CopySide& side) {
    return side.array ? array_region(context, find_array(context, *side.array), side.at, extent)
                      : side.memory;
  };
  return {{rows_of(to), rows_of(from), extent}, static_cast<CopyKind>(kind)};
}

cudaError_t copy_rectangle(std::string_view api, CopySide to, CopySide from, Extent extent,
                           cudaMemcpyKind kind, std::optional<cudaStream_t> stream = std::nullopt) {
  return device_call(api, [&](Context& context) {
    const uint64_t pitch = (to.array ? from : to).memory.row_pitch;
    const bool rows_fit = (to.array && from.array) || extent.empty() || extent.width <= pitch ||
                          (pitch == 0 && extent.height == 1);
    require(rows_fit, extent.height == 1 ? cudaErrorInvalidValue : cudaErrorInvalidPitchValue);
    submit_transfer(context, stream, copy_between(context, to, from, extent, kind));
  });
}

/// Gives the largest rectangle that `count` bytes start with, if they run on from one row into the next.
Extent next_rectangle(Context& context, const CopySide& to, const CopySide& from, uint64_t count) {
  uint64_t width = count;
  uint64_t longest_row = 0;
  for (const CopySide* side : {&to, &from}) {
    if (!side->array) continue;
    const uint64_t row = image_of(context, *side->array).row_bytes();
    // A start beyond its row is left for `array_region` to report.
    if (side->at.x < row) width = std::min(width, row - side->at.x);
    longest_row = std::max(longest_row, row);
  }
  return {width, width == longest_row ? count / width : 1};
}

void move_past(Context& context, CopySide& side, Extent copied) {
  side.memory.base += copied.width * copied.height;
  side.at.x += copied.width;
  if (side.array && side.at.x == image_of(context, *side.array).row_bytes())
    side.at = {0, side.at.y + copied.height};
}

/// All the parts are checked before the first is copied.
cudaError_t copy_bytes(std::string_view api, CopySide to, CopySide from, uint64_t count, cudaMemcpyKind kind,
                       std::optional<cudaStream_t> stream = std::nullopt) {
  return device_call(api, [&](Context& context) {
    std::vector<Copy> parts;
    while (count != 0) {
      const Extent extent = next_rectangle(context, to, from, count);
      to.memory.row_pitch = from.memory.row_pitch = extent.width;
      parts.push_back(copy_between(context, to, from, extent, kind));
      move_past(context, to, extent);
      move_past(context, from, extent);
      count -= extent.width * extent.height;
    }
    for (const Copy& part : parts) submit_transfer(context, stream, part);
  });
}

/// A product that overflows stays too large for any array.
uint64_t bytes_of_texels(uint64_t texels, uint32_t texel_bytes) {
  return std::min(texels, UINT64_MAX / texel_bytes) * texel_bytes;
}

}  // namespace

// The width and the x of each position count texels. NVIDIA's manual says that a pointer's x counts bytes,
// but its runtime does not. In the driver API they all count bytes.
Copy make_array_copy(Context& context, const cudaMemcpy3DParms& parameters) {
  const uint32_t texel_bytes =
      image_of(context, parameters.dstArray != nullptr ? parameters.dstArray : parameters.srcArray)
          .format.bytes();
  const uint32_t unit = calling_thread().in_driver_call() ? 1 : texel_bytes;
  const Extent extent = {bytes_of_texels(parameters.extent.width, unit), parameters.extent.height,
                         parameters.extent.depth};
  const auto side_of = [&](cudaArray_t array, cudaPitchedPtr pointer, cudaPos at) {
    at.x = bytes_of_texels(at.x, unit);
    if (array != nullptr) {
      require(pointer.ptr == nullptr &&
              (calling_thread().in_driver_call() || image_of(context, array).format.bytes() == texel_bytes));
      return in_array(array, at.x, at.y, at.z);
    }
    require((at.x <= pointer.pitch && extent.width <= pointer.pitch - at.x) ||
            (extent.height <= 1 && extent.depth <= 1));
    require(extent.height <= pointer.ysize || extent.depth <= 1, cudaErrorInvalidPitchValue);
    return CopySide{.memory = pitched_at(pointer, at)};
  };
  return copy_between(context, side_of(parameters.dstArray, parameters.dstPtr, parameters.dstPos),
                      side_of(parameters.srcArray, parameters.srcPtr, parameters.srcPos), extent,
                      parameters.kind);
}

extern "C" {

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_rectangle(__func__, in_array(to, x, y), in_memory(from, pitch), {width, height}, kind);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                     size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rectangle(__func__, in_array(to, x, y), in_memory(from, pitch), {width, height}, kind, stream);
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                  size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_rectangle(__func__, in_memory(to, pitch), in_array(from, x, y), {width, height}, kind);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                       size_t width, size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return copy_rectangle(__func__, in_memory(to, pitch), in_array(from, x, y), {width, height}, kind, stream);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                     size_t from_x, size_t from_y, size_t width, size_t height,
                                     cudaMemcpyKind kind) {
  return copy_rectangle(__func__, in_array(to, to_x, to_y), in_array(from, from_x, from_y), {width, height},
                        kind);
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t count,
                              cudaMemcpyKind kind) {
  return copy_bytes(__func__, in_array(to, x, y), in_memory(from), count, kind);
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t count,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_bytes(__func__, in_array(to, x, y), in_memory(from), count, kind, stream);
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t count,
                                cudaMemcpyKind kind) {
  return copy_bytes(__func__, in_memory(to), in_array(from, x, y), count, kind);
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t count,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_bytes(__func__, in_memory(to), in_array(from, x, y), count, kind, stream);
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                   size_t from_x, size_t from_y, size_t count, cudaMemcpyKind kind) {
  return copy_bytes(__func__, in_array(to, to_x, to_y), in_array(from, from_x, from_y), count, kind);
}

}  // extern "C"

}  // namespace warpfuzz::runtime_api

// NVIDIA has deprecated the copies that run on from one row into the next, but programs still call them.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
WARPFUZZ_PER_THREAD_TWIN(cudaMemcpy2DToArray_ptds, cudaMemcpy2DToArray, 8)
WARPFUZZ_PER_THREAD_TWIN(cudaMemcpy2DFromArray_ptds, cudaMemcpy2DFromArray, 8)
WARPFUZZ_PER_THREAD_TWIN(cudaMemcpy2DArrayToArray_ptds, cudaMemcpy2DArrayToArray, 9)
WARPFUZZ_PER_THREAD_TWIN(cudaMemcpy2DToArrayAsync_ptsz, cudaMemcpy2DToArrayAsync, 9)
WARPFUZZ_PER_THREAD_TWIN(cudaMemcpy2DFromArrayAsync_ptsz, cudaMemcpy2DFromArrayAsync, 9)
WARPFUZZ_PER_THREAD_TWIN(cudaMemcpyToArray_ptds, cudaMemcpyToArray, 6)
WARPFUZZ_PER_THREAD_TWIN(cudaMemcpyFromArray_ptds, cudaMemcpyFromArray, 6)
WARPFUZZ_PER_THREAD_TWIN(cudaMemcpyArrayToArray_ptds, cudaMemcpyArrayToArray, 8)
WARPFUZZ_PER_THREAD_TWIN(cudaMemcpyToArrayAsync_ptsz, cudaMemcpyToArrayAsync, 7)
WARPFUZZ_PER_THREAD_TWIN(cudaMemcpyFromArrayAsync_ptsz, cudaMemcpyFromArrayAsync, 7)
#pragma GCC diagnostic pop
