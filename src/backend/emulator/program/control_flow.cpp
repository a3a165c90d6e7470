#include "backend/emulator/program/control_flow.hpp"

#include <algorithm>
#include <numeric>

namespace warpfuzz::emulator {
namespace {

using ptx::kNone;
using BlockList = std::vector<uint32_t>;

std::vector<BasicBlock> split_into_blocks(std::vector<IrInstruction> code) {
  std::vector<uint32_t> block_of(code.size() + 1);
  for (size_t i = 0; i < code.size(); ++i) {
    for (const uint32_t target : code[i].targets) block_of[target] = 1;
    if (!code[i].falls_through) block_of[i + 1] = 1;
  }
  block_of[0] = 0;
  std::partial_sum(block_of.begin(), block_of.end(), block_of.begin());
  std::vector<BasicBlock> blocks(block_of[code.size() - 1] + 1);
  for (size_t i = 0; i < code.size(); ++i) {
    BasicBlock& block = blocks[block_of[i]];
    for (const uint32_t target : code[i].targets) block.successors.push_back(block_of[target]);
    if (code[i].falls_through && block_of[i + 1] != block_of[i]) block.successors.push_back(block_of[i + 1]);
    block.code.push_back(std::move(code[i]));
  }
  return blocks;
}

/// Tarjan's strongly connected components of what `head` reaches within one region, ignoring edges into
/// `head`.
class ComponentFinder {
 public:
  explicit ComponentFinder(const std::vector<BasicBlock>& blocks) : blocks_(blocks), visits_(blocks.size()) {}

  /// Gives the strongly connected components in reverse topological order. Each starts with the block by
  /// which it was entered.
  std::vector<BlockList> find(const BlockList& region) {
    for (const uint32_t block : region) visits_[block] = {.unvisited = true};
    std::vector<BlockList> components;
    enter(region.front());
    visits_[region.front()].open = false;
    while (!path_.empty()) step(components);
    return components;
  }

 private:
  struct Visit {
    bool unvisited = false;
    bool open = false;
    uint32_t depth = 0;  ///< This is the block's position in `open_`.
    uint32_t lowest = 0;
    uint32_t next_edge = 0;
  };

  void enter(uint32_t block) {
    const auto depth = static_cast<uint32_t>(open_.size());
    visits_[block] = {.open = true, .depth = depth, .lowest = depth};
    open_.push_back(block);
    path_.push_back(block);
  }

  void step(std::vector<BlockList>& components) {
    Visit& visit = visits_[path_.back()];
    const BlockList& successors = blocks_[path_.back()].successors;
    if (visit.next_edge < successors.size()) {
      const uint32_t next = successors[visit.next_edge++];
      if (visits_[next].unvisited) return enter(next);
      if (visits_[next].open) visit.lowest = std::min(visit.lowest, visits_[next].depth);
      return;
    }
    path_.pop_back();
    if (visit.lowest < visit.depth) {
      visits_[path_.back()].lowest = std::min(visits_[path_.back()].lowest, visit.lowest);
      return;
    }
    components.emplace_back(open_.begin() + visit.depth, open_.end());
    open_.resize(visit.depth);
    for (const uint32_t block : components.back()) visits_[block].open = false;
  }

  const std::vector<BasicBlock>& blocks_;
  std::vector<Visit> visits_;
  BlockList open_;
  BlockList path_;
};

/// Bourdoncle's weak topological order: components in order, and within each its head, then the rest
/// likewise.
BlockList order_blocks(std::vector<BasicBlock>& blocks) {
  BlockList all(blocks.size());
  std::iota(all.begin(), all.end(), 0);
  ComponentFinder finder(blocks);
  BlockList order;
  for (std::vector<BlockList> pending = finder.find(all); !pending.empty();) {
    const BlockList region = std::move(pending.back());
    pending.pop_back();
    if (region.size() == 1) {
      order.push_back(region.front());
      blocks[region.front()].in_loop |=
          std::ranges::count(blocks[region.front()].successors, region.front()) != 0;
      continue;
    }
    for (const uint32_t block : region) blocks[block].in_loop = true;
    std::ranges::move(finder.find(region), std::back_inserter(pending));
  }
  return order;
}

/// Numbers first the registers that some block reads before it writes them, so that per-block sets stay
/// small.
void renumber_registers(FlowGraph& graph, const std::vector<uint8_t>& register_bytes) {
  std::vector<uint32_t> number(register_bytes.size(), kNone);
  const auto assign = [&](uint32_t old) {
    if (number[old] != kNone) return;
    number[old] = graph.register_bytes.size();
    graph.register_bytes.push_back(register_bytes[old]);
  };
  std::vector<const BasicBlock*> written_in(register_bytes.size());
  for (const BasicBlock& block : graph.blocks) {
    for (const IrInstruction& ir : block.code) {
      for_each_use(ir, [&](const Operand& use) {
        if (written_in[use.slot] != &block) assign(use.slot);
      });
      if (ir.is_guarded()) continue;
      for (const Operand& result : ir.results) written_in[result.slot] = &block;
    }
  }
  graph.lasting_registers = graph.register_bytes.size();
  for (BasicBlock& block : graph.blocks) {
    for (IrInstruction& ir : block.code) {
      for_each_register(ir, [&](Operand& operand) {
        assign(operand.slot);
        operand.slot = number[operand.slot];
      });
    }
  }
}

}  // namespace

FlowGraph build_flow_graph(std::vector<IrInstruction> code, const std::vector<uint8_t>& register_bytes) {
  std::vector<BasicBlock> blocks = split_into_blocks(std::move(code));
  const BlockList order = order_blocks(blocks);
  BlockList position(blocks.size());
  for (size_t i = 0; i < order.size(); ++i) position[order[i]] = i;
  FlowGraph graph;
  for (const uint32_t old : order) {
    for (uint32_t& successor : blocks[old].successors) successor = position[successor];
    graph.blocks.push_back(std::move(blocks[old]));
  }
  renumber_registers(graph, register_bytes);
  return graph;
}

}  // namespace warpfuzz::emulator
