#include "backend/emulator/checks/vector_clock.hpp"

#include <algorithm>
#include <variant>

#include "support/random.hpp"

namespace warpfuzz::checks {
namespace {

constexpr uint32_t kBitsPerLevel = 3;
constexpr size_t kRecentJoins = 256;

using Branches = std::array<VectorClock, 1 << kBitsPerLevel>;

size_t branch_of(uint64_t key, uint32_t level) {
  return (key >> (level * kBitsPerLevel)) % std::tuple_size_v<Branches>;
}

}  // namespace

struct ClockNode {
  std::variant<Branches, LaneClocks> contents;
};

namespace {

template <class Contents>
const Contents& contents_of(const VectorClock& node) {
  return std::get<Contents>(node->contents);
}

template <class Contents>
VectorClock node_with(Contents contents, const VectorClock& first = {}, const VectorClock& second = {}) {
  if (second && contents == contents_of<Contents>(second)) return second;
  if (first && contents == contents_of<Contents>(first)) return first;
  return std::make_shared<const ClockNode>(ClockNode{std::move(contents)});
}

VectorClock join_leaves(const VectorClock& first, const VectorClock& second) {
  LaneClocks latest;
  std::ranges::transform(contents_of<LaneClocks>(first), contents_of<LaneClocks>(second), latest.begin(),
                         [](uint32_t one, uint32_t other) { return std::max(one, other); });
  return node_with(latest, first, second);
}

}  // namespace

VectorClockPool::VectorClockPool(uint32_t key_bits)
    : levels_((key_bits + kBitsPerLevel - 1) / kBitsPerLevel) {}

VectorClock VectorClockPool::single(uint64_t key, const LaneClocks& clocks) const {
  VectorClock node = node_with(clocks);
  for (uint32_t level = 0; level < levels_; ++level) {
    Branches branches;
    branches[branch_of(key, level)] = std::move(node);
    node = node_with(std::move(branches));
  }
  return node;
}

uint32_t VectorClockPool::clock_of(const VectorClock& knowledge, uint64_t key, uint32_t lane) const {
  const VectorClock* node = &knowledge;
  for (uint32_t level = levels_; level-- != 0 && *node;)
    node = &contents_of<Branches>(*node)[branch_of(key, level)];
  return *node ? contents_of<LaneClocks>(*node)[lane] : 0;
}

VectorClock VectorClockPool::join_branches(const VectorClock& first, const VectorClock& second,
                                           uint32_t levels) {
  Branches joined;
  for (size_t i = 0; i < joined.size(); ++i) {
    joined[i] = join(contents_of<Branches>(first)[i], contents_of<Branches>(second)[i], levels - 1);
  }
  return node_with(std::move(joined), first, second);
}

VectorClock VectorClockPool::join(const VectorClock& first, const VectorClock& second, uint32_t levels) {
  if (!first || first == second) return second;
  if (!second) return first;
  if (levels == 0) return join_leaves(first, second);
  if (recent_joins_.empty()) recent_joins_.resize(kRecentJoins);
  const size_t slot =
      scramble(reinterpret_cast<uintptr_t>(first.get()) * 3 + reinterpret_cast<uintptr_t>(second.get())) %
      kRecentJoins;
  if (recent_joins_[slot].first != first || recent_joins_[slot].second != second) {
    recent_joins_[slot] = {first, second, join_branches(first, second, levels)};
  }
  return recent_joins_[slot].result;
}

}  // namespace warpfuzz::checks
