#include "backend/emulator/checks/spare_threads.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <set>
#include "backend/emulator/program/function_context.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

/// A set of threads is given by bits of `tid.x`, and holds each thread that has one of them.
using ThreadBits = uint16_t;
constexpr ThreadBits kAllThreadBits = 1023;
constexpr ThreadBits kWarpBits = kAllThreadBits & ~(kWarpSize - 1);

/// An integer is `(tid.x & bits) >> shift`, and a predicate is false in those threads. No bits say nothing.
struct ThreadValue {
  ThreadBits bits = 0;
  uint8_t shift = 0;
  bool is_exact = true;  ///< Otherwise the integer is only known not to be zero in those threads.

  bool operator==(const ThreadValue&) const = default;
};

class SpareThreadFinder {
 public:
  SpareThreadFinder(FlowGraph& graph, const Function& kernel)
      : graph_(graph),
        kernel_(kernel),
        values_(graph.register_bytes.size()),
        spare_(values_.size(), kAllThreadBits) {}

  /// Says whether some store is off in a known set of threads.
  bool evaluate() {
    std::vector<bool> varies(values_.size());
    // LLVM may define a register on several paths, so it is known unless two of its definitions disagree.
    for (bool changed = true; std::exchange(changed, false);) {
      std::vector<bool> is_defined = varies;
      values_.assign(values_.size(), {});
      for_each_ir([&](const IrInstruction& ir) {
        const ThreadValue value = ir.results.size() == 1 && !ir.is_guarded() ? value_of(ir) : ThreadValue{};
        for (const Operand& result : ir.results) {
          if (!is_defined[result.slot]) values_[result.slot] = value;
          is_defined[result.slot] = true;
          if (!varies[result.slot] && values_[result.slot] != value) changed = varies[result.slot] = true;
        }
      });
    }
    bool has_spared_store = false;
    for_each_ir([&](const IrInstruction& ir) {
      has_spared_store |= ir.instruction.flow == Flow::Stores && known(ir.instruction.guard).bits != 0;
    });
    return has_spared_store;
  }

  void mark_loads() {
    const std::set<const IrInstruction*> constant_copies = find_constant_copies();
    for (bool changed = true; std::exchange(changed, false);) {
      for (size_t block = graph_.blocks.size(); block-- != 0;) {
        const std::vector<IrInstruction>& code = graph_.blocks[block].code;
        for (size_t index = code.size(); index-- != 0;) {
          const IrInstruction& ir = code[index];
          if (constant_copies.contains(&ir)) continue;
          const ThreadBits bits = is_branch(ir) ? spare_for_branch(block) : spare_for_inputs(ir);
          for_each_use(ir, [&](const Operand& use) {
            changed |= (spare_[use.slot] & ~bits) != 0;
            spare_[use.slot] &= bits;
          });
        }
      }
    }
    for_each_ir([&](IrInstruction& ir) {
      const MemoryUse& memory = ir.instruction.memory;
      if (memory.reads && !memory.writes && !memory.strong && mnemonic(ir).starts_with("ld."))
        ir.instruction.spare_threads = spare_for_results(ir);
    });
  }

 private:
  template <class Visit>
  void for_each_ir(const Visit& visit) {
    for (BasicBlock& block : graph_.blocks) std::ranges::for_each(block.code, visit);
  }
  std::string_view mnemonic(const IrInstruction& ir) const {
    return kernel_.sources[ir.instruction.statement].mnemonic;
  }
  bool is_branch(const IrInstruction& ir) const { return mnemonic(ir) == "bra" || mnemonic(ir) == "bra.uni"; }
  static bool stays_in_thread(const IrInstruction& ir) {
    const Flow flow = ir.instruction.flow;
    return flow != Flow::Originates && flow != Flow::Exchanges && flow != Flow::Stores && !ir.needs_all_lanes;
  }
  ThreadValue known(const Operand& operand) const {
    return operand.is_register() && operand.flip == 0 ? values_[operand.slot] : ThreadValue{};
  }

  /// LLVM starts a loop's variables by copying one's zero to the others, which passes on none of its later
  /// values.
  std::set<const IrInstruction*> find_constant_copies() const {
    std::set<const IrInstruction*> copies;
    std::vector<const BasicBlock*> constant_in(values_.size());
    for (const BasicBlock& block : graph_.blocks) {
      for (const IrInstruction& ir : block.code) {
        const bool is_constant = ir.origin == Origin::Copy && !ir.is_guarded() &&
                                 (!ir.inputs[0].is_register() || constant_in[ir.inputs[0].slot] == &block);
        if (is_constant) copies.insert(&ir);
        for (const Operand& result : ir.results) constant_in[result.slot] = is_constant ? &block : nullptr;
      }
    }
    return copies;
  }

  ThreadValue value_of(const IrInstruction& ir) const {
    if (ir.reads_thread_x) return {kAllThreadBits};
    if (ir.origin == Origin::Copy && ir.inputs[0].bytes == ir.results[0].bytes) return known(ir.inputs[0]);
    if (ir.inputs.size() != 2) return {};
    const auto [bits, shift, is_exact] = known(ir.inputs[0]);
    if (mnemonic(ir) == "or.b32") return {static_cast<ThreadBits>(bits | known(ir.inputs[1]).bits), 0, false};
    if (ir.instruction.flow == Flow::And && ir.results[0].is_predicate())
      return {static_cast<ThreadBits>(bits | known(ir.inputs[1]).bits)};
    if (bits == 0 || ir.inputs[0].bytes != 4 || ir.inputs[1].is_register()) return {};
    const uint64_t constant = constant_value(kernel_, ir.inputs[1]);
    const std::string_view name = mnemonic(ir);
    const bool compares = ir.compares_integers && ir.instruction.mode == 0;
    if (compares && name.starts_with("setp.eq.") && constant == 0) return {bits};
    if (!is_exact) return {};
    if (name == "and.b32") return {static_cast<ThreadBits>(bits & constant << shift), shift};
    if (name == "shr.u32" && constant + shift < 10)
      return {static_cast<ThreadBits>(bits & ~low_bits(constant + shift)),
              static_cast<uint8_t>(constant + shift)};
    if (compares && name.starts_with("setp.lt.") && constant <= kAllThreadBits &&
        std::has_single_bit(constant))
      return {static_cast<ThreadBits>(bits & ~((constant << shift) - 1))};
    return {};
  }

  ThreadBits spare_for_results(const IrInstruction& ir) const {
    ThreadBits bits = ir.results.empty() ? 0 : kAllThreadBits;
    for (const Operand& result : ir.results) bits &= spare_[result.slot];
    return bits;
  }

  /// Gives the threads in which the registers that an instruction reads have no effect through it.
  ThreadBits spare_for_inputs(const IrInstruction& ir) const {
    const Flow flow = ir.instruction.flow;
    if (flow == Flow::Stores) return known(ir.instruction.guard).bits;
    const std::string_view name = mnemonic(ir);
    if (flow == Flow::Exchanges && name.starts_with("shfl.sync.bfly") && !ir.inputs[2].is_register())
      return spare_for_results(ir) & ~constant_value(kernel_, ir.inputs[2]);
    if (flow == Flow::Exchanges && (name.starts_with("shfl.") || name.starts_with("redux.")))
      return spare_for_results(ir) & kWarpBits;
    return stays_in_thread(ir) ? spare_for_results(ir) : 0;
  }

  /// A branch that only chooses between computations, as in `log` or `tanh`, has the effect of their results.
  ThreadBits spare_for_branch(size_t from) const {
    ThreadBits bits = kAllThreadBits;
    size_t join = from + 1;
    for (size_t index = from; index < join && bits != 0; ++index) {
      const BasicBlock& block = graph_.blocks[index];
      if (block.successors.empty() || std::ranges::min(block.successors) <= from) return 0;
      join = std::max<size_t>(join, std::ranges::max(block.successors));
      for (const IrInstruction& ir : block.code) {
        if (index != from && !is_branch(ir)) bits &= stays_in_thread(ir) ? spare_for_results(ir) : 0;
      }
    }
    return bits;
  }

  FlowGraph& graph_;
  const Function& kernel_;
  std::vector<ThreadValue> values_;
  std::vector<ThreadBits> spare_;  ///< Each register has no effect in these threads.
};

}  // namespace

void find_spare_threads(FlowGraph& graph, const Function& kernel) {
  const auto is_guarded_store = [](const IrInstruction& ir) {
    return ir.instruction.flow == Flow::Stores && ir.is_guarded();
  };
  if (std::ranges::none_of(graph.blocks, [&](const BasicBlock& block) {
        return std::ranges::any_of(block.code, is_guarded_store);
      }))
    return;
  SpareThreadFinder finder(graph, kernel);
  if (finder.evaluate()) finder.mark_loads();
}

LaneMask lanes_that_count(const Warp& warp, const Instruction& load) {
  const Dim3& block = warp.launch->shape.block;
  if (block.volume() != block.x) return kAllLanes;
  LaneMask lanes = 0;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane)
    lanes |= ((warp.index * kWarpSize + lane) & load.spare_threads) == 0 ? kLaneBit[lane] : 0;
  return lanes;
}

}  // namespace warpfuzz::checks
