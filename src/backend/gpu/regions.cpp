#include "backend/gpu/regions.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "backend/gpu/driver.hpp"

namespace warpfuzz::gpu {
namespace {

/// A 32-bit index into 8-byte elements cannot cross it.
constexpr uint64_t kWideGap = uint64_t{32} << 30;
/// Together they take an eighth of a process's addresses.
constexpr size_t kMaxWideGaps = 256;
/// Each takes a granule at least, so a program with more allocations would fill the card with slack.
constexpr size_t kMaxMappings = 2048;
constexpr size_t kMaxIdle = 1024;
constexpr uint64_t kPlainSlack = 256;

uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

CUmemAllocationProp memory_of(int device) {
  CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED};
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device;
  return properties;
}

/// Makes a call of the driver, and gives false if the card has no room. Any other failure is thrown.
template <class Function, class... Arguments>
bool has_room_for(const Function& function, Arguments... arguments) {
  const CUresult result = function.attempt(arguments...);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_OUT_OF_MEMORY) throw DriverError(function.name, result);
  return result == CUDA_SUCCESS;
}

std::optional<Region> plain_region(uint64_t size) {
  const uint64_t whole = round_up(size, kPlainSlack) + 2 * kPlainSlack;
  CUdeviceptr begin = 0;
  if (!has_room_for(driver().cuMemAlloc, &begin, whole)) return std::nullopt;
  return Region{begin, whole};
}

}  // namespace

DeviceAddress place(const Region& region, uint64_t size, Side side, uint64_t alignment) {
  if (region.gap == 0) return region.begin + kPlainSlack;
  return side == Side::Start ? region.begin : region.end() - round_up(size, alignment);
}

uint64_t mapping_size(uint64_t size, uint64_t granularity) {
  return round_up(size, std::max(granularity, std::bit_floor(size) / 4));
}

RegionPool::RegionPool(const Card& card, uint64_t capacity)
    : device_(card.handle()), max_idle_bytes_(capacity / 2) {
  if (!card.has_virtual_memory()) return;
  const CUmemAllocationProp properties = memory_of(device_);
  driver().cuMemGetAllocationGranularity(&granularity_, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
}

std::optional<Region> RegionPool::take_idle(uint64_t size) {
  if (idle_.empty()) return std::nullopt;
  const auto found = std::ranges::find(idle_, mapping_size(size, granularity_), &Region::size);
  if (found == idle_.end()) return std::nullopt;
  const Region region = *found;
  idle_.erase(found);
  idle_bytes_ -= region.size;
  return region;
}

std::optional<Region> RegionPool::create(uint64_t size, bool tight) {
  if (granularity_ == 0 || (mappings_ - idle_.size() >= kMaxMappings && size < granularity_))
    return plain_region(size);
  return map(tight ? round_up(size, granularity_) : mapping_size(size, granularity_));
}

Region RegionPool::reserve(uint64_t size) const {
  CUdeviceptr start = 0;
  if (mappings_ < kMaxWideGaps &&
      driver().cuMemAddressReserve.attempt(&start, size + 2 * kWideGap, granularity_, 0, 0) == CUDA_SUCCESS) {
    return {start + kWideGap, size, kWideGap, false};
  }
  driver().cuMemAddressReserve(&start, size + 2 * granularity_, granularity_, 0, 0);
  return {start + granularity_, size, granularity_, false};
}

std::optional<Region> RegionPool::map(uint64_t size) {
  const CUmemAllocationProp properties = memory_of(device_);
  const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  Region region = reserve(size);
  ++mappings_;
  CUmemGenericAllocationHandle memory = 0;
  if (has_room_for(driver().cuMemCreate, &memory, size, &properties, 0)) {
    region.mapped = has_room_for(driver().cuMemMap, region.begin, size, 0, memory, 0);
    // From here on, the mapping alone keeps the memory.
    driver().cuMemRelease(memory);
  }
  if (region.mapped && has_room_for(driver().cuMemSetAccess, region.begin, size, &access, 1)) return region;
  destroy(region);
  return std::nullopt;
}

void RegionPool::unmap(Region& region) {
  if (region.gap == 0 || !region.mapped) return;
  driver().cuMemUnmap(region.begin, region.size);
  region.mapped = false;
}

void RegionPool::destroy(Region region) {
  if (region.gap == 0) return driver().cuMemFree(region.begin);
  unmap(region);
  driver().cuMemAddressFree(region.begin - region.gap, region.size + 2 * region.gap);
  --mappings_;
}

void RegionPool::give_back(Region region) {
  if (region.gap == 0 || !region.mapped || region.size > max_idle_bytes_) return destroy(region);
  idle_.push_front(region);
  idle_bytes_ += region.size;
  while (idle_bytes_ > max_idle_bytes_ || idle_.size() > kMaxIdle) {
    const Region oldest = idle_.back();
    idle_.pop_back();
    idle_bytes_ -= oldest.size;
    destroy(oldest);
  }
}

void RegionPool::drop_idle() {
  idle_bytes_ = 0;
  for (const Region& region : std::exchange(idle_, {})) destroy(region);
}

}  // namespace warpfuzz::gpu
