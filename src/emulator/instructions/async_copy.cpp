#include <algorithm>
#include <array>

#include "emulator/execution/access.hpp"
#include "emulator/execution/launch.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/instructions/memory_modifiers.hpp"

/// `cp.async` and the `mbarrier` objects that it can signal. Bytes are copied at once, but to the race
/// checker they stay in flight until their thread waits for them.
namespace warpfuzz::emulator {
namespace {

using ptx::Space;
using ptx::Type;

constexpr uint32_t kMaxCopyBytes = 16;

struct Fetched {
  std::array<std::byte, kMaxCopyBytes> bytes{};
  uint32_t unset = 0;
};

/// Input 1 plus `mode` is the source, and input 2 says how many bytes come from it; the rest are zero.
void fetch(Warp& warp, const Instruction& in, LaneMask lanes, std::array<Fetched, kWarpSize>& fetched) {
  Lanes<uint64_t> sources;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane)
    sources[lane] = warp.value(in.inputs[1], lane) + static_cast<int32_t>(in.mode);
  const uint32_t* sizes = warp.values<uint32_t>(in.inputs[2]);
  while (lanes != 0) {
    const uint32_t given = sizes[first_lane(lanes)];
    const LaneMask alike = lanes & lanes_where([&](uint32_t lane) { return sizes[lane] == given; });
    const uint32_t size = std::min<uint32_t>(given, in.memory.bytes);
    const MemoryUse use{
        .bytes = in.memory.bytes, .spare_bytes = static_cast<uint8_t>(in.memory.bytes - size), .reads = true};
    for (Access access(warp, in, use, sources, size == 0 ? 0 : alike); access.next();) {
      for (const uint32_t lane : each_lane(access.lanes)) {
        std::copy_n(access.data(lane), size, fetched[lane].bytes.begin());
        fetched[lane].unset = access.page->unset.get(access.offsets[lane], size);
      }
      finish_load(access, {});
    }
    lanes &= ~alike;
  }
}

void start_copy(Warp& warp, const Instruction& in, LaneMask lanes) {
  std::array<Fetched, kWarpSize> fetched;
  fetch(warp, in, lanes, fetched);
  for (Access access(warp, in, lanes); access.next();) {
    for (const uint32_t lane : each_lane(access.lanes)) {
      std::copy_n(fetched[lane].bytes.begin(), in.memory.bytes, access.data(lane));
      if (access.page->unset)
        access.page->unset.put(access.offsets[lane], in.memory.bytes, fetched[lane].unset);
    }
    ++warp.launch->changes;
    warp.launch->races.on_copy_started(access);
  }
}

void commit_group(Warp& warp, const Instruction& /*in*/, LaneMask lanes) {
  for (checks::CopyInFlight& copy : warp.records.copies) copy.age += has_lane(lanes, copy.lane) ? 1 : 0;
}

/// Lands the copies that are at least `mode` groups old.
void wait_for_copies(Warp& warp, const Instruction& in, LaneMask lanes) {
  std::erase_if(warp.records.copies, [&](const checks::CopyInFlight& copy) {
    const bool lands = has_lane(lanes, copy.lane) && copy.age >= in.mode;
    if (lands) warp.launch->races.on_copy_landed(warp, copy);
    return lands;
  });
}

/// Our own layout of the opaque 64-bit object, and of the state that an arrival returns.
struct BarrierState {
  uint64_t pending : 20;
  uint64_t expected : 20;
  uint64_t bytes_due : 23;
  uint64_t phase : 1;
};

enum BarrierUpdate : uint8_t { Initialise, Arrive, ArriveAndDrop, Signal, ExpectBytes, DeliverBytes };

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

MemoryUse take_barrier_use(Decoder& d) {
  MemoryUse use = take_memory_use(d, 0);
  d.require_one_of({"b64"});
  use.bytes = sizeof(BarrierState);
  use.scope = Scope::Block;
  return use;
}

void emit_arrival(Decoder& d, MemoryUse use, uint32_t update, size_t address, std::vector<Operand> results,
                  Operand count) {
  use.writes = use.strong = use.releases = true;
  emit_access(d, update_barrier, use, address, std::move(results), {count}).mode(update);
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

uint32_t literal(Decoder& d, size_t position) {
  if (d.operand(position).kind != ptx::Operand::Kind::Integer)
    Decoder::unsupported("an operand that is no constant");
  return static_cast<uint32_t>(d.operand(position).value);
}

Operand source_size(Decoder& d, uint32_t size, bool given) {
  if (!given) return d.constant(size, Type::U32);
  const ptx::Operand& operand = d.operand(3);
  if (operand.kind != ptx::Operand::Kind::Register ||
      d.context().body().registers[operand.index] != Type::Pred)
    return d.input(3, Type::U32);
  const Operand bytes = d.temporary(Type::U32);
  emit_select(d, bytes, d.constant(0, Type::U32), d.constant(size, Type::U32), d.input(3, Type::Pred));
  return bytes;
}

void decode_copy(Decoder& d) {
  const size_t operands = d.operand_count() - (d.take("L2::cache_hint") ? 1 : 0);
  d.operand(d.operand_count() - 1);
  d.require_one_of({"global"});
  MemoryUse use = take_memory_use(d, 0);
  const uint32_t size = literal(d, 2);
  if (use.space != Space::Shared || size > kMaxCopyBytes) Decoder::unsupported();
  use.bytes = size;
  use.writes = true;
  const Address source = d.address(1, Space::Global);
  const Operand base = source.base.is_register() ? source.base : d.constant(source.offset, Type::U64);
  emit_access(d, start_copy, use, 0, {}, {base, source_size(d, size, operands > 3)})
      .mode(source.base.is_register() ? static_cast<uint32_t>(source.offset) : 0)
      .flow(Flow::Originates);
}

/// One thread's copy of input 2 bytes to input 0 from input 1. `mode` is the source's state space. It counts
/// as that thread's own loads and stores, and is complete at once.
void copy_in_bulk(Warp& warp, const Instruction& in, LaneMask lanes) {
  const MemoryUse reading{.bytes = kMaxCopyBytes, .reads = true};
  for (const uint32_t lane : each_lane(lanes)) {
    Lanes<uint64_t> from;
    Lanes<uint64_t> to;
    from.fill(generic_address_of(warp, in.inputs[1], warp.value(in.inputs[3], lane),
                                 static_cast<Space>(in.mode), lane));
    to.fill(generic_address_of(warp, in.inputs[0], in.immediate, in.memory.space, lane));
    for (uint64_t done = 0; done < warp.value(in.inputs[2], lane); done += kMaxCopyBytes) {
      Access source(warp, in, reading, from, kLaneBit[lane]);
      Access destination(warp, in, in.memory, to, kLaneBit[lane]);
      source.next();
      destination.next();
      std::copy_n(source.data(lane), kMaxCopyBytes, destination.data(lane));
      finish_load(source, {});
      finish_store(destination, {}, kLaneBit[lane]);
      const uint32_t unset = source.page->unset.get(source.offsets[lane], kMaxCopyBytes);
      if (ByteFlags& flags = destination.page->unset)
        flags.put(destination.offsets[lane], kMaxCopyBytes, unset);
      from[lane] += kMaxCopyBytes;
      to[lane] += kMaxCopyBytes;
    }
  }
}

/// The one-dimensional forms, between global memory and the block's own shared memory.
void decode_bulk_copy(Decoder& d) {
  if (d.take_one_of({"commit_group", "wait_group"})) {
    d.take("read");
    if (d.operand_count() != 0) d.operand(0);
    return;
  }
  const Space to = d.take_space();
  const Space from = d.take_space();
  if (to == from || d.take("tensor")) Decoder::unsupported();
  const Address source = d.address(1, from);
  const Operand size = d.input(2, Type::U32);
  emit_access(d, copy_in_bulk, {.bytes = kMaxCopyBytes, .space = to, .writes = true}, 0, {},
              {source.base, size, d.constant(source.offset, Type::U64)})
      .mode(static_cast<uint32_t>(from))
      .flow(Flow::Originates);
  if (d.require_one_of({"bulk_group", "mbarrier::complete_tx::bytes"}) == 0) return;
  emit_arrival(d, {.bytes = sizeof(BarrierState), .space = Space::Shared, .scope = Scope::Block},
               DeliverBytes, 3, {}, size);
}

void decode_cp(Decoder& d) {
  d.require_one_of({"async"});
  if (d.take("bulk")) return decode_bulk_copy(d);
  if (d.take("commit_group")) {
    d.emit(commit_group, {}, {});
  } else if (d.take("wait_group")) {
    d.emit(wait_for_copies, {}, {}).mode(literal(d, 0) + 1);
  } else if (d.take("wait_all")) {
    d.emit(wait_for_copies, {}, {});
  } else if (d.take("mbarrier")) {
    d.require_one_of({"arrive"});
    d.emit(wait_for_copies, {}, {});
    emit_arrival(d, take_barrier_use(d), d.take("noinc") ? Arrive : Signal, 0, {}, d.constant(1, Type::U32));
  } else {
    decode_copy(d);
  }
}

}  // namespace

OpcodeTable async_copy_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({{"cp", decode_cp}, {"mbarrier", decode_mbarrier}});
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
