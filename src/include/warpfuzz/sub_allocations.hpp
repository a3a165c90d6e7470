#pragma once

#include <cstddef>

/// This header is for pool allocators, whose one large allocation would hide every overrun. It needs only
/// C++11 and no library. In a program without warpfuzz, and on a GPU, each function returns its argument.
namespace warpfuzz {

/// What a new sub-allocation holds.
enum class Contents {
  Unset,  ///< Its bytes count as unwritten, whatever the pool held there.
  Kept,   ///< It keeps what the pool held there.
};

namespace detail {
__attribute__((weak)) void* mark_part(const void* pointer, size_t bytes, const char* name, Contents contents);
__attribute__((weak)) void* release_part(const void* pointer);
__attribute__((weak)) void* pointer_in_pool(const void* pointer);
}  // namespace detail

/// Makes `bytes` bytes of a device allocation an object of their own, called `name` in findings, and returns
/// the pointer to hand out. It reaches the same bytes as `pointer`, and is aligned alike, but an access
/// through it that leaves them is `out-of-bounds`. Older sub-allocations of any of the bytes are released.
/// Marking through a sub-allocation's pointer nests. Pinned and managed memory is not marked.
template <typename T>
T* mark_sub_allocation(T* pointer, size_t bytes, const char* name = "", Contents contents = Contents::Unset) {
  return detail::mark_part == nullptr ? pointer
                                      : static_cast<T*>(detail::mark_part(pointer, bytes, name, contents));
}

/// Ends a sub-allocation and those within it, so that a later access is a `use-after-free`. Returns the
/// pointer that was marked. Any pointer that is not into a sub-allocation is returned as it is.
template <typename T>
T* release_sub_allocation(T* pointer) {
  return detail::release_part == nullptr ? pointer : static_cast<T*>(detail::release_part(pointer));
}

/// Returns the pool's own pointer to the same byte, for the pool's arithmetic and its tables.
template <typename T>
T* pool_pointer(T* pointer) {
  return detail::pointer_in_pool == nullptr ? pointer : static_cast<T*>(detail::pointer_in_pool(pointer));
}

}  // namespace warpfuzz
