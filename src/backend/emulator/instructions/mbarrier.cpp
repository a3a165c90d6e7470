#include "backend/emulator/instructions/mbarrier.hpp"

#include <array>

#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/memory_modifiers.hpp"

namespace warpfuzz::emulator {
namespace {

using ptx::Type;

/// Our own layout of the opaque 64-bit object, and of the state that an arrival returns.
struct BarrierState {
  uint64_t pending : 20;
  uint64_t expected : 20;
  uint64_t bytes_due : 23;
  uint64_t phase : 1;
};

BarrierState updated(BarrierState state, uint32_t update, uint32_t count) {
  if (update == Initialise) return {count, count, 0, 0};
  if (update == ArriveAndDrop) state.expected -= count;
  if (update == Arrive || update == ArriveAndDrop) state.pending -= count;
  if (update == ExpectBytes) state.bytes_due += count;
  if (update == DeliverBytes) state.bytes_due -= count;
  if (state.pending == 0 && state.bytes_due == 0)
    state = {state.expected, state.expected, 0, state.phase ^ 1U};
  return state;
}

void update_barrier(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (Access access(warp, in, lanes); access.next();) {
    for (const uint32_t lane : each_lane(access.lanes)) {
      const auto old = access.load<uint64_t>(lane);
      const auto count = static_cast<uint32_t>(warp.value(in.inputs[1], lane));
      access.store(lane, 0,
                   std::bit_cast<uint64_t>(updated(std::bit_cast<BarrierState>(old), in.mode, count)));
      if (in.result_count != 0) warp.set_value(in.results[0], lane, old);
    }
    if (in.result_count != 0) warp.frame->shadow.clear(in.results[0], access.lanes);
    finish_store(access, {}, access.lanes);
  }
}

/// Input 1 is an earlier state, or just its phase.
void test_barrier(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (Access access(warp, in, lanes); access.next();) {
    for (const uint32_t lane : each_lane(access.lanes)) {
      const uint64_t given = warp.value(in.inputs[1], lane);
      const uint64_t phase = in.inputs[1].is_wide() ? std::bit_cast<BarrierState>(given).phase : given & 1;
      warp.set_value(in.results[0], lane, access.load<BarrierState>(lane).phase != phase ? 1 : 0);
    }
    finish_load(access, {});
  }
}

void read_pending_count(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (const uint32_t lane : each_lane(lanes)) {
    warp.set_value(in.results[0], lane, std::bit_cast<BarrierState>(warp.value(in.inputs[0], lane)).pending);
  }
}

void decode_mbarrier(Decoder& d) {
  MemoryUse use = take_barrier_use(d);
  if (d.take("init")) {
    use.writes = true;
    emit_access(d, update_barrier, use, 0, {}, {d.input(1, Type::U32)}).mode(Initialise);
  } else if (const auto arrival = d.take_one_of({"arrive", "arrive_drop"})) {
    d.take("noComplete");
    const bool expects = d.take("expect_tx");
    if (expects) emit_arrival(d, use, ExpectBytes, 1, {}, d.input(2, Type::U32));
    const Operand count =
        d.operand_count() > 2 && !expects ? d.input(2, Type::U32) : d.constant(1, Type::U32);
    emit_arrival(d, use, Arrive + *arrival, 1, {d.result(0, Type::B64)}, count);
  } else if (const auto bytes = d.take_one_of({"expect_tx", "complete_tx"})) {
    emit_arrival(d, use, ExpectBytes + *bytes, 0, {}, d.input(1, Type::U32));
  } else if (d.take_one_of({"test_wait", "try_wait"})) {
    use.acquires |= !use.strong;
    use.reads = use.strong = true;
    if (d.operand_count() > 3) d.operand(3);
    emit_access(d, test_barrier, use, 1, {d.result(0, Type::Pred)},
                {d.input(2, d.take("parity") ? Type::U32 : Type::B64)});
  } else if (d.take("pending_count")) {
    d.emit(read_pending_count, {d.result(0, Type::U32)}, {d.input(1, Type::B64)});
  } else {
    d.require_one_of({"inval"});
    d.operand(0);
  }
}

}  // namespace

MemoryUse take_barrier_use(Decoder& d) {
  MemoryUse use = take_memory_use(d, 0);
  d.require_one_of({"b64"});
  use.bytes = kMbarrierBytes;
  use.scope = Scope::Block;
  return use;
}

void emit_arrival(Decoder& d, MemoryUse use, uint32_t update, size_t address, std::vector<Operand> results,
                  Operand count) {
  use.writes = use.strong = use.releases = true;
  emit_access(d, update_barrier, use, address, std::move(results), {count}).mode(update);
}

OpcodeTable mbarrier_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({{"mbarrier", decode_mbarrier}});
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
