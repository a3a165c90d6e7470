#include "backend/emulator/memory/thread_stacks.hpp"

#include <algorithm>

namespace warpfuzz::emulator {
namespace {

void copy_with_flags(Page& to, uint32_t to_offset, const Page& from, uint32_t from_offset, uint32_t size) {
  std::memcpy(to.data + to_offset, from.data + from_offset, size);
  for (uint32_t done = 0; done < size; done += 32) {
    const uint32_t count = std::min(32U, size - done);
    to.unset.put(to_offset + done, count, from.unset.get(from_offset + done, count));
    if (from.derived) to.derived.put(to_offset + done, count, from.derived.get(from_offset + done, count));
  }
}

}  // namespace

void ThreadStacks::grow(MemoryMeter& meter, uint32_t bytes) {
  // An odd number of cache lines keeps the lanes out of each other's cache sets.
  const auto stride = static_cast<uint32_t>(round_up(std::max(bytes, 2 * stride_), 64) | 64);
  Page grown{.end = stride * kWarpSize, .derived_from = page_.derived_from};
  grown.storage = MeteredArray<std::byte>(meter, grown.end);
  grown.data = grown.storage.data();
  grown.forget(meter, 0, grown.end);
  if (page_.derived) grown.derived.create(meter, grown.end, false);
  for (uint32_t lane = 0; lane < kWarpSize && stride_ != 0; ++lane) {
    copy_with_flags(grown, lane * stride, page_, lane * stride_, stride_);
  }
  page_ = std::move(grown);
  stride_ = stride;
}

void ThreadStacks::open_frame(MemoryMeter& meter, LaneMask lanes, uint32_t begin, uint32_t end) {
  if (end > stride_) grow(meter, end);
  for (const uint32_t lane : each_lane(lanes)) page_.forget(meter, position(lane, begin), end - begin);
}

void ThreadStacks::copy(uint32_t lane, uint32_t to, uint32_t from, uint32_t size) {
  if (size != 0) copy_with_flags(page_, position(lane, to), page_, position(lane, from), size);
}

}  // namespace warpfuzz::emulator
