#include "backend/emulator/program/register_allocation.hpp"

#include <array>
#include <numeric>
#include <queue>
#include <utility>

#include "backend/emulator/program/register_set.hpp"

namespace warpfuzz::emulator {
namespace {

struct Interval {
  uint32_t first = ~0U;
  uint32_t last = 0;

  void cover(uint32_t position) {
    first = std::min(first, position);
    last = std::max(last, position);
  }
};

/// The registers that are live at the start of each block.
std::vector<RegisterSet> find_live_registers(const FlowGraph& graph) {
  std::vector<RegisterSet> live(graph.blocks.size(), RegisterSet(graph.lasting_registers));
  for (bool changed = true; std::exchange(changed, false);) {
    for (size_t index = graph.blocks.size(); index-- != 0;) {
      const BasicBlock& block = graph.blocks[index];
      RegisterSet now(graph.register_bytes.size());
      for (const uint32_t successor : block.successors) now.add_all(live[successor]);
      for (size_t left = block.code.size(); left != 0; --left) {
        const IrInstruction& ir = block.code[left - 1];
        for (const Operand& result : ir.results) {
          if (!ir.is_guarded()) now.remove(result.slot);
        }
        for_each_use(ir, [&](const Operand& use) { now.add(use.slot); });
      }
      changed |= live[index].copy(now);
    }
  }
  return live;
}

std::vector<Interval> find_intervals(const FlowGraph& graph, const std::vector<RegisterSet>& live) {
  std::vector<Interval> intervals(graph.register_bytes.size());
  uint32_t position = 0;
  const auto cover = [&](uint32_t number) { intervals[number].cover(position); };
  for (size_t index = 0; index < graph.blocks.size(); ++index) {
    live[index].for_each(cover);
    for (const IrInstruction& ir : graph.blocks[index].code) {
      ++position;
      for_each_register(ir, [&](const Operand& operand) { cover(operand.slot); });
    }
    for (const uint32_t successor : graph.blocks[index].successors) live[successor].for_each(cover);
  }
  return intervals;
}

/// Linear scan for the registers of one width. It reuses the latest freed one, which is likeliest to be
/// cached.
class Pool {
 public:
  uint32_t take(Interval interval) {
    for (; !busy_.empty() && busy_.top().first < interval.first; busy_.pop())
      free_.push_back(busy_.top().second);
    if (free_.empty()) free_.push_back(size_++);
    const uint32_t index = free_.back();
    free_.pop_back();
    busy_.emplace(interval.last, index);
    return index;
  }
  uint32_t size() const { return size_; }

 private:
  using Busy = std::pair<uint32_t, uint32_t>;

  std::priority_queue<Busy, std::vector<Busy>, std::greater<>> busy_;
  std::vector<uint32_t> free_;
  uint32_t size_ = 0;
};

size_t pool_of(uint32_t bytes) { return bytes == 8 ? 0 : bytes == 0 ? 2 : 1; }

}  // namespace

FrameLayout allocate_registers(FlowGraph& graph) {
  const std::vector<RegisterSet> live = find_live_registers(graph);
  const std::vector<Interval> intervals = find_intervals(graph, live);
  std::vector<uint32_t> by_start(intervals.size());
  std::iota(by_start.begin(), by_start.end(), 0);
  std::ranges::sort(by_start, {},
                    [&](uint32_t number) { return std::pair(intervals[number].first, number); });
  std::array<Pool, 3> pools;
  std::vector<uint32_t> index_of(intervals.size());
  for (const uint32_t number : by_start) {
    index_of[number] = pools[pool_of(graph.register_bytes[number])].take(intervals[number]);
  }

  FrameLayout layout;
  layout.narrow_offset = pools[0].size() * storage_bytes(8);
  layout.predicate_offset = layout.narrow_offset + pools[1].size() * storage_bytes(4);
  layout.bytes = layout.predicate_offset + pools[2].size() * storage_bytes(0);
  layout.slots = 1 + pools[0].size() + pools[1].size() + pools[2].size();
  const std::array first_offset = {0U, layout.narrow_offset, layout.predicate_offset};
  const std::array first_slot = {1U, 1 + pools[0].size(), 1 + pools[0].size() + pools[1].size()};
  const auto place = [&](Operand& operand) {
    const size_t pool = pool_of(operand.bytes);
    operand.offset = first_offset[pool] + index_of[operand.slot] * storage_bytes(operand.bytes);
    operand.slot = first_slot[pool] + index_of[operand.slot];
  };
  for (BasicBlock& block : graph.blocks) {
    for (IrInstruction& ir : block.code) for_each_register(ir, place);
  }
  live.front().for_each([&](uint32_t number) {
    place(layout.undefined.emplace_back(
        Operand{.slot = number, .bank = Bank::Registers, .bytes = graph.register_bytes[number]}));
  });
  return layout;
}

}  // namespace warpfuzz::emulator
