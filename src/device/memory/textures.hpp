#pragma once

#include "backend/texture.hpp"
#include "device/context.hpp"

/// CUDA arrays, texture objects and surface objects. Each is an allocation, and is known by `handle_of` that.
namespace warpfuzz::device {

/// Refuses the call on a back end that has none. Call it before making one, and before checking the arguments
/// for that, since such a back end does not align memory for textures.
void require_textures(Context& context);

/// Makes an array of that geometry, format and size, with nothing written, and gives its handle.
uint64_t create_array(Context& context, Image shape, std::any description);
/// Makes a texture or surface object, and gives its handle. An image that is not within live memory is
/// reported, but a card takes it, and so does this.
uint64_t create_object(Context& context, MemoryKind kind, Texture texture);
/// Frees any of the three. A null handle is ignored.
void destroy_handle(Context& context, MemoryKind kind, uint64_t handle);

/// Rejects the call unless the handle is a live one of that kind. The result is valid until the next call
/// that allocates.
const Allocation& find_handle(Context& context, MemoryKind kind, uint64_t handle);

/// A place in an array. As in the width of an `Extent`, `x` counts bytes.
struct ArrayPosition {
  uint64_t x = 0;
  uint64_t y = 0;
  uint64_t z = 0;
};

/// Gives one side of a copy, or rejects the call if that leaves the array in any direction.
Pitched array_region(Context& context, const Allocation& array, ArrayPosition at, Extent extent);

}  // namespace warpfuzz::device
