#include "backend/emulator/execution/block_order.hpp"

#include <algorithm>

namespace warpfuzz::emulator {

void BlockOrder::take_sample(uint64_t blocks) {
  const uint64_t volume = grid_.volume();
  blocks = std::min(blocks, volume - in_order_);
  const auto add = [&](uint64_t ordinal) {
    if (sample_.size() < blocks && ordinal >= in_order_ && ordinal < volume &&
        sampled_.insert(ordinal).second)
      sample_.push_back(ordinal);
  };
  // The last block is often partly idle, and then the one before it has the greatest full load.
  for (const uint64_t ordinal : {volume - 1, uint64_t{0}, volume - 2}) add(ordinal);
  for (const uint64_t z : {grid_.z - 1, 0U}) {
    for (const uint64_t y : {grid_.y - 1, 0U}) {
      for (const uint64_t x : {grid_.x - 1, 0U}) add((z * grid_.y + y) * grid_.x + x);
    }
  }
  // Multiples of the golden ratio leave no wide gap, and do not fall into step with the rows of a grid.
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  for (uint64_t fraction = kGoldenRatio; sample_.size() < blocks; fraction += kGoldenRatio)
    add(static_cast<uint64_t>(__uint128_t{fraction} * volume >> 64));
  std::ranges::reverse(sample_);
}

uint64_t BlockOrder::next() {
  ++started_;
  if (!sample_.empty()) {
    const uint64_t ordinal = sample_.back();
    sample_.pop_back();
    return ordinal;
  }
  while (!sampled_.empty() && sampled_.erase(in_order_) != 0) ++in_order_;
  return in_order_++;
}

}  // namespace warpfuzz::emulator
