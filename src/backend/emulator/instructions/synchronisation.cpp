#include <array>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/barrier.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/memory_modifiers.hpp"

/// Barriers and fences. Memory is sequentially consistent here, so a fence matters only to the race checker.
namespace warpfuzz::emulator {
namespace {

using ptx::Type;

void synchronise_warp(Warp& warp, const Instruction& in, LaneMask lanes, const Meeting& meeting) {
  const uint32_t* masks = warp.values<uint32_t>(in.inputs[1]);
  while (lanes != 0) {
    const LaneMask team = (masks[first_lane(lanes)] | kLaneBit[first_lane(lanes)]) & meeting.lanes;
    hooks::on_lanes_synchronised(warp, team);
    lanes &= ~team;
  }
}

void fence(Warp& warp, const Instruction& in, LaneMask lanes) {
  hooks::on_fence(warp, lanes, static_cast<Scope>(in.mode));
}

void acquire(Warp& warp, const Instruction& in, LaneMask lanes) {
  hooks::on_acquire_fence(warp, lanes, static_cast<Scope>(in.mode));
}

void sleep(Warp& warp, const Instruction& /*in*/, LaneMask /*lanes*/) { warp.polled = true; }

void decode_barrier(Decoder& d) {
  if (d.take("warp")) {
    d.require_one_of({"sync"});
    emit_collective(d, synchronise_warp, {}, {kTrue, d.input(0, Type::B32)});
    return;
  }
  d.take("cta");
  const bool aligned = d.take("aligned") || d.opcode() == "bar";
  const bool reduces = d.take("red");
  const uint32_t kind =
      reduces ? 2 + d.require_one_of({"popc", "and", "or"}) : d.require_one_of({"sync", "arrive"});
  const size_t first = reduces ? 1 : 0;
  const bool counted = d.operand_count() == 2 * first + 2;
  std::vector<Operand> results;
  if (reduces) results.push_back(d.result(0, d.take_type()));
  d.emit(arrive_at_barrier, results,
         {d.input(first, Type::U32), counted ? d.input(first + 1, Type::U32) : d.constant(0, Type::U32),
          reduces ? d.input(d.operand_count() - 1, Type::Pred) : kTrue})
      .immediate(kind)
      .mode(aligned ? 1 : 0)
      .flow(Flow::Originates)
      .may_block();
}

void decode_fence(Decoder& d) {
  // Fences between proxies give no order that is not there already.
  if (d.take("proxy") || d.take("mbarrier_init")) {
    d.take_prefixed("");
    return;
  }
  const std::optional<uint32_t> half = d.take_one_of({"acquire", "release", "sc", "acq_rel"});
  const Scope scope = take_scope(d).value_or(Scope::Device);
  if (half == 0U) d.take_prefixed("sync_restrict");
  if (half != 1U) d.emit(acquire, {}, {}).mode(static_cast<uint32_t>(scope));
  if (half != 0U) emit_fence(d, scope);
}

void decode_nanosleep(Decoder& d) {
  d.require_one_of({"u32"});
  d.operand(0);
  d.emit(sleep, {}, {});
}

}  // namespace

void emit_fence(Decoder& d, Scope scope) { d.emit(fence, {}, {}).mode(static_cast<uint32_t>(scope)); }

OpcodeTable sync_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({
      {"bar", decode_barrier},
      {"barrier", decode_barrier},
      {"membar", decode_fence},
      {"fence", decode_fence},
      {"nanosleep", decode_nanosleep},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
