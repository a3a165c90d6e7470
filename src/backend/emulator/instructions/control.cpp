#include <fmt/core.h>

#include <array>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/barrier.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "support/errors.hpp"

/// Branches, and the ways in which a thread or a launch ends.
namespace warpfuzz::emulator {
namespace {

using ptx::Type;

/// Lanes that poll this often with nothing changing are waiting for others.
constexpr uint8_t kPollsBeforeRest = 3;

[[gnu::noinline]] void on_backward_branch(Warp& warp, const Instruction& branch) {
  Launch& launch = *warp.launch;
  hooks::on_backward_branch(warp, branch);
  if (!std::exchange(warp.polled, false)) return;
  const bool futile = std::exchange(warp.changes_at_last_poll, launch.changes) == launch.changes;
  warp.futile_polls = futile ? warp.futile_polls + 1 : 0;
  if (warp.futile_polls < kPollsBeforeRest) return;
  warp.futile_polls = 0;
  warp.resting |= warp.active;
  warp.pause();
  launch.idled = true;
}

void go_to(Warp& warp, const Instruction& branch, const Instruction* target) {
  warp.next = target;
  if (warp.executed >= warp.turn_end) warp.pause();
  if (target <= &branch && (warp.polled || hooks::watches_loops(*warp.launch)))
    on_backward_branch(warp, branch);
}

void split_off(Warp& warp, LaneMask lanes, const Instruction* target) {
  warp.parked.push_back({warp.frame, target, lanes});
  warp.active &= ~lanes;
  warp.stop_at = std::min(warp.stop_at, target);
}

void jump(Warp& warp, const Instruction& in, LaneMask /*lanes*/) { go_to(warp, in, in.successors[0]); }

void take_way(Warp& warp, const Instruction& in, uint32_t way) {
  warp.launch->count_edge(in.site + way);
  go_to(warp, in, in.successors[way]);
}

[[gnu::noinline]] void diverge(Warp& warp, const Instruction& in, LaneMask taken) {
  const uint32_t way = in.successors[0] < in.successors[1] ? 0 : 1;
  split_off(warp, way == 0 ? warp.active & ~taken : taken, in.successors[1 - way]);
  warp.launch->count_edge(in.site + 1 - way);
  take_way(warp, in, way);
}

void branch(Warp& warp, const Instruction& in, LaneMask lanes) {
  const LaneMask taken = lanes & warp.predicate(in.inputs[0]);
  if (taken == 0) return take_way(warp, in, 1);
  if (taken == lanes) return take_way(warp, in, 0);
  diverge(warp, in, taken);
}

/// `mode` is the number of targets.
void branch_by_index(Warp& warp, const Instruction& in, LaneMask lanes) {
  const uint32_t* indices = warp.values<uint32_t>(in.inputs[0]);
  const Instruction* earliest = nullptr;
  for (const uint32_t lane : each_lane(lanes)) {
    if (indices[lane] >= in.mode) {
      hooks::on_bad_jump(std::string(mnemonic_of(in)), warp, in, lane,
                         fmt::format("branch to entry {} of a table of {}", indices[lane], in.mode));
    }
    if (earliest == nullptr || in.successors[indices[lane]] < earliest)
      earliest = in.successors[indices[lane]];
  }
  while (lanes != 0) {
    const uint32_t index = indices[first_lane(lanes)];
    const LaneMask alike = lanes & lanes_where([&](uint32_t lane) { return indices[lane] == index; });
    warp.launch->count_edge(in.site + index);
    if (in.successors[index] != earliest) split_off(warp, alike, in.successors[index]);
    lanes &= ~alike;
  }
  go_to(warp, in, earliest);
}

void exit_threads(Warp& warp, const Instruction& /*in*/, LaneMask /*lanes*/) { exit_lanes(warp); }

void trap(Warp& warp, const Instruction& in, LaneMask lanes) { hooks::on_trap(warp, in, first_lane(lanes)); }

void refuse(Warp& warp, const Instruction& in, LaneMask lanes) {
  const std::string& why = in.function->refusals[in.immediate];
  const Site site = hooks::site_of("", warp, first_lane(lanes), in);
  throw Refusal(fmt::format("the emulator cannot run the PTX instruction '{}'{}, at {} in {}",
                            mnemonic_of(in), why.empty() ? "" : fmt::format(" (because of {})", why),
                            hooks::describe_place(site), warp.launch->kernel.info.name));
}

uint32_t statement_at(Decoder& d, const ptx::Operand& label) {
  if (label.kind != ptx::Operand::Kind::Label) Decoder::unsupported("its target");
  return d.context().body().labels[label.index].statement;
}

void decode_bra(Decoder& d) {
  d.take("uni");
  const uint32_t target = statement_at(d, d.operand(0));
  d.emit(jump, {}, {}) = make_jump(d.statement(), target);
}

void decode_brx(Decoder& d) {
  d.take("uni");
  d.require_one_of({"idx"});
  statement_at(d, d.operand(1));
  const std::vector<ptx::Label>& labels = d.context().body().labels;
  IrInstruction& ir = d.emit(branch_by_index, {}, {d.input(0, Type::U32)}).flow(Flow::Originates).leaves();
  for (const uint32_t label : labels[d.operand(1).index].branch_targets)
    ir.targets.push_back(labels[label].statement);
  ir.mode(ir.targets.size());
}

void decode_exit(Decoder& d) { d.emit(exit_threads, {}, {}).leaves(); }
void decode_trap(Decoder& d) { d.emit(trap, {}, {}).leaves(); }

}  // namespace

IrInstruction make_jump(uint32_t statement, uint32_t target) {
  return IrInstruction{.instruction = {.handler = jump, .statement = statement}, .targets = {target}}
      .leaves();
}

IrInstruction make_branch(uint32_t statement, Operand condition, uint32_t if_true, uint32_t if_false) {
  return IrInstruction{.instruction = {.handler = branch, .statement = statement},
                       .inputs = {condition},
                       .targets = {if_true, if_false}}
      .flow(Flow::Originates)
      .leaves();
}

IrInstruction make_refusal(uint32_t statement, size_t reason) {
  return IrInstruction{.instruction = {.handler = refuse, .statement = statement}}.immediate(reason).leaves();
}

OpcodeTable control_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({
      {"bra", decode_bra},
      {"brx", decode_brx},
      {"exit", decode_exit},
      {"trap", decode_trap},
      {"brkpt", decode_trap},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
