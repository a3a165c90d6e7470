#include "backend/emulator/checks/products.hpp"

#include <fmt/core.h>

#include "backend/emulator/checks/sync_misuse.hpp"
#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

bool is_product(const Instruction& in) { return in.memory.agent == Agent::Product; }

bool is_move(const Function& function, const Instruction& in) {
  return in.flow == Flow::MovesBits && function.sources[in.statement].mnemonic.starts_with("mov");
}

void report_fragment(const Warp& warp, const Instruction& in, uint32_t lane, const Instruction& earlier,
                     std::string message) {
  const Launch& launch = *warp.launch;
  // A kernel has a use of its own for each register of an accumulator.
  if (!launch.machine.reporter.is_new(launch, FindingKind::DataRace,
                                      place_of(is_product(in) ? in : earlier, warp.frame)))
    return;
  const auto site = [&](const Instruction& each) {
    return site_of(is_product(each) ? "wgmma" : "use of its register", warp, lane, each);
  };
  launch.machine.reporter.report(
      launch,
      {.kind = FindingKind::DataRace, .message = std::move(message), .sites = {site(in), site(earlier)}});
}

/// The states of one instruction's operands.
class Fragments {
 public:
  Fragments(Warp& warp, const Instruction& in, uint32_t lane)
      : warp_(warp),
        in_(in),
        lane_(lane),
        records_(warp.records.async()),
        states_(records_.fragments[in.function]),
        results_(&in.function->fragment_numbers[in.fragments], in.result_count),
        inputs_(results_.data() + in.result_count, in.input_count) {
    states_.resize(in.function->fragment_count + 1);
  }

  void move() {
    FragmentState moved;
    for (const uint32_t input : inputs_) {
      if (input != 0 && (!is_in_flight(moved) || is_in_flight(states_[input])) &&
          (states_[input].product != nullptr || states_[input].toucher != nullptr))
        moved = states_[input];
    }
    for (const uint32_t result : results_) states_[result] = moved;
  }

  void use() {
    for (const uint32_t input : inputs_) {
      FragmentState& state = states_[input];
      if (input == 0 || !state.is_accumulator) continue;
      require_result(state);
      state.toucher = &in_;
      state.fences = records_.product_fences;
    }
    for (const uint32_t result : results_) {
      // A compiler may compute into the register early, and then ptxas takes another. It does not move a load
      // so.
      if (result != 0 && in_.memory.reads && is_in_flight(states_[result])) {
        report_fragment(warp_, in_, lane_, *states_[result].product,
                        "a register is overwritten while a wgmma may still use it; wgmma.wait_group must "
                        "first cover that product's group");
      }
      states_[result] = {.toucher = &in_, .fences = records_.product_fences};
    }
  }

  void multiply() {
    const size_t first_accumulator = inputs_.size() - results_.size();
    for (size_t index = 0; index < inputs_.size(); ++index) {
      if (inputs_[index] == 0) continue;
      FragmentState& state = states_[inputs_[index]];
      const bool accumulates = index >= first_accumulator;
      if (!accumulates && state.is_accumulator) require_result(state);
      const bool changes_shape =
          accumulates && is_in_flight(state) && state.product->result_count != in_.result_count;
      if ((state.toucher != nullptr || changes_shape) && state.fences == records_.product_fences) {
        report_fragment(warp_, in_, lane_, state.toucher != nullptr ? *state.toucher : *state.product,
                        "no wgmma.fence lies between the use of a register and the wgmma that takes it");
      }
      state = {&in_, warp_.product_groups, accumulates, nullptr, records_.product_fences};
    }
    for (const uint32_t result : results_)
      states_[result] = {&in_, warp_.product_groups, true, nullptr, records_.product_fences};
  }

 private:
  bool is_in_flight(const FragmentState& state) const {
    return state.product != nullptr && state.group >= records_.completed_groups;
  }

  void require_result(const FragmentState& state) const {
    if (!is_in_flight(state)) return;
    report_fragment(warp_, in_, lane_, *state.product,
                    fmt::format("an accumulator is read while its wgmma may still write it; {}",
                                state.group == warp_.product_groups
                                    ? "wgmma.commit_group and wgmma.wait_group must come first"
                                    : "wgmma.wait_group must first cover that product's group"));
  }

  Warp& warp_;
  const Instruction& in_;
  uint32_t lane_;
  AsyncWarpRecords& records_;
  std::vector<FragmentState>& states_;  ///< The first stands for every other register, and means nothing.
  std::span<const uint32_t> results_;
  std::span<const uint32_t> inputs_;
};

Completion end_of_group(const Warp& warp, uint32_t group) {
  return {products_key(warp.block->ordinal), warp.index / kWarpsInGroup, group};
}

}  // namespace

void plan_fragment_tracking(FlowGraph& graph, Function& function) {
  // Under -G, or in a function of its own, a wgmma has its registers loaded and stored right beside it. ptxas
  // then waits by itself.
  const std::string_view text = function.syntax->body_text;
  if (function.unit->is_debug || text.find("wgmma.mma") == std::string_view::npos ||
      (!function.syntax->is_kernel && text.find("wgmma.wait") == std::string_view::npos))
    return;
  std::vector<uint32_t> numbers(graph.register_bytes.size());
  const auto has_any = [&](const IrInstruction& ir) {
    bool found = false;
    for_each_register(ir, [&](const Operand& operand) { found |= numbers[operand.slot] != 0; });
    return found;
  };
  for (uint32_t before = ~0U; std::exchange(before, function.fragment_count) != function.fragment_count;) {
    for (const BasicBlock& block : graph.blocks) {
      for (const IrInstruction& ir : block.code) {
        if (!is_product(ir.instruction) && !(is_move(function, ir.instruction) && has_any(ir))) continue;
        for_each_register(ir, [&](const Operand& operand) {
          const bool is_fragment = !operand.is_predicate() && !operand.is_wide();
          if (is_fragment && numbers[operand.slot] == 0) numbers[operand.slot] = ++function.fragment_count;
        });
      }
    }
  }
  for (BasicBlock& block : graph.blocks) {
    for (IrInstruction& ir : block.code) {
      if (!has_any(ir)) continue;
      ir.instruction.watch |= WatchProduct;
      ir.instruction.fragments = function.fragment_numbers.size();
      for (const auto* operands : {&ir.results, &ir.inputs}) {
        for (const Operand& operand : *operands)
          function.fragment_numbers.push_back(operand.is_register() ? numbers[operand.slot] : 0);
      }
    }
  }
}

void follow_fragments(Warp& warp, const Instruction& in, LaneMask lanes) {
  Fragments fragments(warp, in, first_lane(lanes));
  is_product(in) ? fragments.multiply() : is_move(*in.function, in) ? fragments.move() : fragments.use();
}

Completion issue_product(Warp& warp, const Instruction& in, std::span<const Operand> descriptors) {
  AsyncWarpRecords& records = warp.records.async();
  if (records.product_fences == 0 && records.last_product == nullptr &&
      warp.launch->machine.reporter.is_new(*warp.launch, FindingKind::DataRace, place_of(in, warp.frame))) {
    warp.launch->machine.reporter.report(
        *warp.launch, {.kind = FindingKind::DataRace,
                       .message = "no wgmma.fence comes before the warpgroup's first wgmma, so that may take "
                                  "its registers before they are set",
                       .sites = {site_of("wgmma", warp, 0, in)}});
  }
  records.last_product = &in;
  records.products = scramble(records.products + in.immediate);
  for (const Operand& descriptor : descriptors) {
    const uint64_t* values = warp.values<uint64_t>(descriptor);
    if (!are_all_zero([&](uint32_t lane) { return values[lane] ^ values[0]; }))
      report_misuse(warp, in, 0, "the lanes of a warp give a wgmma different descriptors");
    records.products = scramble(records.products + values[0]);
  }
  if (descriptors.size() == 1) {
    // The loads that fed its fragments are over before the product is, so a refill that follows it needs no
    // fence.
    records.has_product_from_registers = true;
    warp.launch->records.races.proxy_fences().add(warp, kAllLanes, ProxyFences::SharedLoads);
  }
  return end_of_group(warp, warp.product_groups);
}

void commit_products(Warp& warp) {
  AsyncWarpRecords& records = warp.records.async();
  records.pasts_at_commit.push_back(std::exchange(records.has_product_from_registers, false)
                                        ? warp.launch->records.order.past_of(warp, kAllLanes)
                                        : nullptr);
}

void complete_products(Warp& warp, LaneMask lanes, uint32_t groups) {
  AsyncWarpRecords& records = warp.records.async();
  if (groups <= records.completed_groups) return;
  HappensBefore& order = warp.launch->records.order;
  VectorClock news = order.news_of(end_of_group(warp, groups - 1));
  for (Warp& sibling : warp.block->group_of(warp)) {
    const std::vector<VectorClock>& pasts = sibling.records.async().pasts_at_commit;
    for (size_t group = records.completed_groups; group < std::min<size_t>(groups, pasts.size()); ++group)
      order.add(news, pasts[group]);
  }
  records.completed_groups = groups;
  order.learn(warp, lanes, {news, news}, Scope::Block, true);
}

void judge_warpgroups(Block& block) {
  for (Warp& warp : block.warps()) {
    const AsyncWarpRecords& records = warp.records.async();
    const std::span<Warp> group = block.group_of(warp);
    const auto agrees = [&](Warp& other) { return other.records.async().products == records.products; };
    if (records.last_product == nullptr ||
        (group.size() == kWarpsInGroup && std::ranges::all_of(group, agrees)))
      continue;
    const Launch& launch = *warp.launch;
    if (!launch.machine.reporter.is_new(launch, FindingKind::SyncMisuse,
                                        place_of(*records.last_product, nullptr)))
      continue;
    const uint32_t first = group.front().index;
    launch.machine.reporter.report(
        launch, {.kind = FindingKind::SyncMisuse,
                 .message = fmt::format("warps {} to {} must all execute the same wgmma instructions with "
                                        "the same descriptors, but do not",
                                        first, first + kWarpsInGroup - 1),
                 .sites = {site_of("last wgmma", launch, block.ordinal, warp.index * kWarpSize,
                                   *records.last_product)}});
  }
}

}  // namespace warpfuzz::checks
