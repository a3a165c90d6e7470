#pragma once

#include <cstdint>
#include <list>
#include <optional>

#include "backend/backend.hpp"
#include "backend/gpu/card.hpp"

namespace warpfuzz::gpu {

/// Device memory for one allocation and its slack, in the middle of addresses that nothing else will get.
struct Region {
  DeviceAddress begin = 0;
  uint64_t size = 0;
  uint64_t gap = 0;  ///< Unmapped bytes on each side. Zero for a plain block of the driver's allocator.
  bool mapped = true;

  DeviceAddress end() const { return begin + size; }
};

enum class Side : uint8_t { End, Start };

/// Gives the start of an allocation in a region. At the end of a mapping it is aligned to `alignment` bytes,
/// and else to 256.
DeviceAddress place(const Region& region, uint64_t size, Side side, uint64_t alignment);

/// The bytes to map for an allocation: whole granules, and one of four sizes for each power of two, so that
/// mappings can be used again.
uint64_t mapping_size(uint64_t size, uint64_t granularity);

/// Makes regions and keeps idle ones, since a mapping costs more than a small case.
class RegionPool {
 public:
  RegionPool(const Card& card, uint64_t capacity);

  /// An idle region that suits `size` bytes. It holds what it held when it was given back.
  std::optional<Region> take_idle(uint64_t size);
  /// None if the card has no room. A `tight` region is the smallest that serves.
  std::optional<Region> create(uint64_t size, bool tight);
  /// Takes the memory away, and leaves the addresses to fault.
  static void unmap(Region& region);
  void give_back(Region region);
  void drop_idle();

 private:
  std::optional<Region> map(uint64_t size);
  Region reserve(uint64_t size) const;
  void destroy(Region region);

  int device_;
  uint64_t granularity_ = 0;  ///< It is zero if the card cannot map memory.
  uint64_t max_idle_bytes_;
  uint64_t idle_bytes_ = 0;
  size_t mappings_ = 0;
  std::list<Region> idle_;  ///< The latest first.
};

}  // namespace warpfuzz::gpu
