#include <array>

#include "backend/emulator/checks/async_hooks.hpp"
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

/// `mode` is the state space that it covers, or else the generic one.
void fence_proxies(Warp& warp, const Instruction& in, LaneMask lanes) {
  const auto space = static_cast<ptx::Space>(in.mode);
  hooks::on_proxy_fence(warp, lanes, space != ptx::Space::Global, space != ptx::Space::Shared);
}

void start_dependents(Warp& warp, const Instruction& /*in*/, LaneMask lanes) {
  warp.launch->starts_dependents = true;
  warp.have_started_dependents |= lanes;
}

/// The kernel ahead has run to its end by now.
void await_prerequisites(Warp& warp, const Instruction& /*in*/, LaneMask lanes) {
  warp.launch->waits_before_dependents |= (lanes & ~warp.have_started_dependents) != 0;
  hooks::on_dependency_awaited(warp, lanes);
}

void decode_griddepcontrol(Decoder& d) {
  d.emit(d.require_one_of({"launch_dependents", "wait"}) == 0 ? start_dependents : await_prerequisites, {},
         {});
}

void decode_barrier(Decoder& d) {
  if (d.take("cluster")) return decode_cluster_barrier(d);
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

void decode_proxy_fence(Decoder& d) {
  // Two mappings of one memory are always coherent here.
  if (d.take("alias")) return;
  if (d.take("tensormap::generic")) return decode_tensor_map_fence(d);
  const bool is_one_way = d.require_one_of({"async", "async::generic"}) == 1;
  if (is_one_way) {
    d.require_one_of({"acquire", "release"});
    d.require_one_of({"sync_restrict::shared::cluster", "sync_restrict::shared::cta"});
    d.require_one_of({"cluster"});
  }
  d.emit(fence_proxies, {}, {}).mode(static_cast<uint32_t>(is_one_way ? ptx::Space::Shared : d.take_space()));
}

void decode_fence(Decoder& d) {
  if (d.take("proxy")) return decode_proxy_fence(d);
  if (d.take("mbarrier_init")) {
    d.require_one_of({"release"});
    d.require_one_of({"cluster"});
    d.emit(hooks::on_mbarrier_fence, {}, {});
    return;
  }
  const std::optional<uint32_t> half = d.take_one_of({"acquire", "release", "sc", "acq_rel"});
  const Scope scope = take_scope(d).value_or(Scope::Device);
  // A fence that is restricted to shared memory is taken to order global memory too.
  d.take_prefixed("sync_restrict");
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

IrInstruction& emit_wait(Decoder& d, WaitCondition condition) {
  d.kernel().has_conditions = true;
  return d.emit(await_condition, {}, {}).immediate(reinterpret_cast<uintptr_t>(condition)).may_block();
}

OpcodeTable sync_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({
      {"bar", decode_barrier},
      {"barrier", decode_barrier},
      {"membar", decode_fence},
      {"fence", decode_fence},
      {"griddepcontrol", decode_griddepcontrol},
      {"nanosleep", decode_nanosleep},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
