#include "backend/emulator/execution/shadow.hpp"

namespace warpfuzz::emulator {

uint64_t ShadowFile::all_loads() const {
  uint64_t loads = 0;
  for (size_t slot = 0; slot < marked_.size(); ++slot) {
    if (marked_[slot] == 0) continue;
    const Marks& marks = marks_[slot];
    if (marks.by_lane.empty()) loads |= marks.common.loads;
    for (const uint32_t lane : each_lane(marks.by_lane.empty() ? 0 : marked_[slot]))
      loads |= marks.by_lane[lane].loads;
  }
  return loads;
}

void ShadowFile::add_marks(uint32_t slot, LaneMask lanes, const Shadow& shadow) {
  if (marks_.size() <= slot) marks_.resize(slot + 1);
  Marks& marks = marks_[slot];
  if (marked_[slot] == 0) ++marked_by_bit_[slot % marked_by_bit_.size()];
  slot_bits_ |= slot_bit(slot);
  const LaneMask others = marked_[slot] & ~lanes;
  marked_[slot] |= lanes;
  if (others == 0) {
    marks.common = shadow;
    return marks.by_lane.clear();
  }
  if (marks.by_lane.empty()) {
    if (marks.common == shadow) return;
    marks.by_lane.assign(kWarpSize, marks.common);
  }
  for (const uint32_t lane : each_lane(lanes)) marks.by_lane[lane] = shadow;
}

}  // namespace warpfuzz::emulator
