#include <array>

#include "backend/emulator/checks/async_hooks.hpp"
#include "backend/emulator/instructions/families.hpp"

/// The barrier of a cluster, and addresses in its other blocks.
namespace warpfuzz::emulator {
namespace {

using ptx::Type;

void arrive_in_cluster(Warp& warp, const Instruction& in, LaneMask lanes) {
  if (const LaneMask twice = lanes & warp.at_cluster_barrier)
    hooks::on_misuse(warp, in, first_lane(twice),
                     "a thread arrives at its cluster's barrier twice, with no wait in between");
  hooks::on_cluster_arrival(warp, lanes);
  warp.at_cluster_barrier |= lanes;
  warp.past_cluster_arrival |= lanes;
  ++warp.launch->changes;
  review_conditions(warp);
}

bool has_cluster_barrier_opened(Warp& warp, const Instruction& /*in*/, LaneMask lanes) {
  return (warp.at_cluster_barrier & lanes) == 0;
}

void leave_cluster_barrier(Warp& warp, const Instruction& in, LaneMask lanes) {
  if (const LaneMask absent = lanes & ~warp.past_cluster_arrival)
    hooks::on_misuse(warp, in, first_lane(absent),
                     "a thread waits at its cluster's barrier without having arrived");
  warp.past_cluster_arrival &= ~lanes;
  hooks::on_cluster_barrier_passed(warp, lanes);
}

/// Generic and shared addresses have a rank in the same bits.
void map_to_peer(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (const uint32_t lane : each_lane(lanes))
    warp.set_value(in.results[0], lane,
                   in_block_of_rank(warp.value(in.inputs[0], lane), warp.value(in.inputs[1], lane)));
}

void read_rank_of_address(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (const uint32_t lane : each_lane(lanes)) {
    const uint32_t tag = static_cast<uint32_t>(warp.value(in.inputs[0], lane)) / kRankUnit;
    warp.set_value(in.results[0], lane, tag == 0 ? warp.block->rank : tag - 1);
  }
}

Type take_address_type(Decoder& d) {
  if (!d.kernel().has_compact_shared) Decoder::unsupported("its lying in another file than the kernel");
  d.take("shared::cluster");
  return d.require_one_of({"u32", "u64"}) == 0 ? Type::U32 : Type::U64;
}

void decode_mapa(Decoder& d) {
  const Type type = take_address_type(d);
  d.emit(map_to_peer, {d.result(0, type)}, {d.input(1, type), d.input(2, Type::U32)});
}

void decode_getctarank(Decoder& d) {
  const Type type = take_address_type(d);
  d.emit(read_rank_of_address, {d.result(0, Type::U32)}, {d.input(1, type)});
}

}  // namespace

void decode_cluster_barrier(Decoder& d) {
  d.take("aligned");
  if (d.require_one_of({"arrive", "wait"}) == 0) {
    if (d.take_one_of({"relaxed", "release"}) != 0U) emit_fence(d, Scope::Cluster);
    d.emit(arrive_in_cluster, {}, {});
    return;
  }
  d.take("acquire");
  emit_wait(d, has_cluster_barrier_opened);
  d.emit(leave_cluster_barrier, {}, {});
}

OpcodeTable cluster_opcodes() {
  static constexpr auto kOpcodes =
      std::to_array<Opcode>({{"mapa", decode_mapa}, {"getctarank", decode_getctarank}});
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
