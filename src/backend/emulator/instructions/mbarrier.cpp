#include "backend/emulator/instructions/mbarrier.hpp"

#include <fmt/core.h>

#include <array>

#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/memory_modifiers.hpp"
#include "backend/emulator/memory/mbarrier_state.hpp"

namespace warpfuzz::emulator {
namespace {

using ptx::Type;

constexpr MemoryUse kMbarrierUpdate = {.bytes = sizeof(MbarrierState),
                                       .space = ptx::Space::Shared,
                                       .scope = Scope::Cluster,
                                       .is_mbarrier = true,
                                       .writes = true,
                                       .strong = true};

/// These are bits of `Instruction::mode`. Input 1 counts arrivals, and input 2 bytes.
enum BarrierUpdate : uint8_t {
  Arrives = 1,
  Drops = 2,
  MustNotComplete = 4,
  ExpectsBytes = 8,
  DeliversBytes = 16,
  TakesAllCopies = 32,
  TakesOwnCopy = 64,
};

/// Calls `visit(lanes)` for each mbarrier that the current lanes of an access use.
template <class Visit>
void for_each_mbarrier(const Access& access, Visit visit) {
  if (access.was_dropped()) return;
  if (access.space != ptx::Space::Shared) {
    hooks::on_bad_operand(access.warp, access.instruction, first_lane(access.lanes), FindingKind::OutOfBounds,
                          "an mbarrier must lie in shared memory");
  }
  for (LaneMask rest = access.lanes; rest != 0;) {
    const LaneMask together = rest & lanes_where([&](uint32_t lane) {
                                return access.offsets[lane] == access.offsets[first_lane(rest)];
                              });
    visit(together);
    rest &= ~together;
  }
}

/// Applies one lane's update, and says whether that completes the phase.
bool apply_update(const Access& access, uint32_t lane, uint32_t update, uint32_t arrivals, uint32_t bytes) {
  const auto misuse = [&](std::string message) {
    hooks::on_misuse(access.warp, access.instruction, lane, std::move(message));
  };
  auto state = access.load<MbarrierState>(lane);
  const int64_t due = state.bytes_due + ((update & ExpectsBytes) != 0 ? int64_t{bytes} : -int64_t{bytes});
  if (std::abs(due) > MbarrierState::kLargestCount)
    misuse(fmt::format("an mbarrier's count of bytes becomes {}, but must stay within {}", due,
                       MbarrierState::kLargestCount));
  if (arrivals > state.pending || (arrivals == 0 && (update & Arrives) != 0)) {
    misuse(
        fmt::format("an arrival that counts for {} reaches an mbarrier whose phase lacks only {} of its {}",
                    arrivals, uint64_t{state.pending}, uint64_t{state.expected}));
  }
  state.bytes_due = due;
  state.pending -= arrivals;
  if ((update & Drops) != 0) state.expected -= arrivals;
  const bool completes = state.pending == 0 && state.bytes_due == 0;
  if (completes && (update & MustNotComplete) != 0)
    misuse("an arrival with .noComplete completes its mbarrier's phase");
  if (completes) state = {state.expected, state.expected, 0, state.phase ^ 1U};
  access.store(lane, 0, std::bit_cast<uint64_t>(state));
  return completes;
}

void update_barrier(Warp& warp, const Instruction& in, LaneMask all_lanes) {
  for (Access access(warp, in, all_lanes); access.next(); finish_barrier_operation(access)) {
    for_each_mbarrier(access, [&](LaneMask lanes) {
      const hooks::MbarrierUse use(access, lanes);
      if (!use.is_valid()) return;
      if ((in.mode & ExpectsBytes) != 0) use.on_bytes_expected();
      LaneMask in_phase = 0;
      for (const uint32_t lane : each_lane(lanes)) {
        const auto old = access.load<uint64_t>(lane);
        const bool completes = apply_update(access, lane, in.mode, warp.value(in.inputs[1], lane),
                                            warp.value(in.inputs[2], lane));
        if (in.result_count != 0) warp.set_value(in.results[0], lane, old);
        in_phase |= kLaneBit[lane];
        if (!completes && lane != last_lane(lanes)) continue;
        if ((in.mode & (TakesAllCopies | TakesOwnCopy)) != 0) {
          use.on_copies_bound(in_phase, (in.mode & TakesAllCopies) != 0);
        } else if ((in.mode & Arrives) != 0) {
          use.on_arrival(in_phase);
        }
        if (completes) use.on_phase_completed();
        in_phase = 0;
      }
    });
  }
}

void initialise_barrier(Warp& warp, const Instruction& in, LaneMask all_lanes) {
  for (Access access(warp, in, all_lanes); access.next(); finish_store(access, {}, access.lanes)) {
    for_each_mbarrier(access, [&](LaneMask lanes) {
      const uint32_t lane = first_lane(lanes);
      const uint64_t count = warp.value(in.inputs[1], lane);
      if (count - 1 >= MbarrierState::kLargestCount)
        hooks::on_misuse(warp, in, lane,
                         fmt::format("an mbarrier is to expect {} arrivals, but must expect 1 to {}", count,
                                     MbarrierState::kLargestCount));
      access.store(lane, 0, std::bit_cast<uint64_t>(MbarrierState{count, count, 0, 0}));
      hooks::on_mbarrier_initialised(access, lane);
    });
  }
}

void invalidate_barrier(Warp& warp, const Instruction& in, LaneMask all_lanes) {
  for (Access access(warp, in, all_lanes); access.next();) {
    for_each_mbarrier(access, [&](LaneMask lanes) {
      if (const hooks::MbarrierUse use(access, lanes); use.is_valid()) use.on_invalidated();
    });
  }
}

/// Input 1 is an earlier state, or just its phase. A wait for an mbarrier that is not there passes.
void test_barrier(Warp& warp, const Instruction& in, LaneMask all_lanes) {
  LaneMask waiting = 0;
  for (Access access(warp, in, all_lanes); access.next(); finish_barrier_operation(access)) {
    for_each_mbarrier(access, [&](LaneMask lanes) {
      if (access.owner != warp.block)
        hooks::on_misuse(warp, in, first_lane(lanes),
                         "a thread can wait only for an mbarrier of its own block");
      const hooks::MbarrierUse use(access, lanes);
      if (!use.is_valid()) return;
      for (const uint32_t lane : each_lane(lanes)) {
        const uint64_t given = warp.value(in.inputs[1], lane);
        const uint64_t phase = in.inputs[1].is_wide() ? std::bit_cast<MbarrierState>(given).phase : given & 1;
        waiting |= access.load<MbarrierState>(lane).phase == phase ? kLaneBit[lane] : 0;
      }
      use.on_tested(lanes & ~waiting);
    });
  }
  warp.set_predicate(in.results[0], ~waiting, all_lanes);
}

void read_pending_count(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (const uint32_t lane : each_lane(lanes))
    warp.set_value(in.results[0], lane, std::bit_cast<MbarrierState>(warp.value(in.inputs[0], lane)).pending);
}

/// Without a word for its ordering, an operation acquires or releases.
MemoryUse take_barrier_use(Decoder& d, bool writes) {
  const bool orders = !d.has("relaxed");
  const bool reaches_cluster = d.has("cluster");
  MemoryUse use = take_memory_use(d, 0);
  d.require_one_of({"b64"});
  use.bytes = sizeof(MbarrierState);
  use.scope = reaches_cluster ? Scope::Cluster : Scope::Block;
  use.is_mbarrier = use.strong = true;
  use.reads = !writes;
  use.writes = writes;
  use.acquires = orders && !writes;
  use.releases = orders && writes;
  return use;
}

void emit_update(Decoder& d, MemoryUse use, uint32_t update, size_t address, std::vector<Operand> results,
                 std::optional<Operand> arrivals, std::optional<Operand> bytes) {
  const Operand zero = d.constant(0, Type::U32);
  use.releases &= (update & (Arrives | TakesAllCopies)) == Arrives;
  emit_access(d, update_barrier, use, address, std::move(results),
              {arrivals.value_or(zero), bytes.value_or(zero)})
      .mode(update)
      .flow(Flow::Originates);
}

void decode_arrival(Decoder& d, bool drops) {
  const uint32_t update = Arrives | (drops ? Drops : 0) | (d.take("noComplete") ? MustNotComplete : 0) |
                          (d.take("expect_tx") ? ExpectsBytes : 0);
  const bool expects = (update & ExpectsBytes) != 0;
  const Operand one = d.constant(1, Type::U32);
  const Operand given = d.operand_count() > 2 ? d.input(2, Type::U32) : one;
  emit_update(d, take_barrier_use(d, true), update, 1, {d.result(0, Type::B64)}, expects ? one : given,
              expects ? std::optional(given) : std::nullopt);
}

void decode_mbarrier(Decoder& d) {
  if (const auto arrival = d.take_one_of({"arrive", "arrive_drop"})) return decode_arrival(d, *arrival == 1);
  if (const auto bytes = d.take_one_of({"expect_tx", "complete_tx"}))
    return emit_update(d, take_barrier_use(d, true), ExpectsBytes << *bytes, 0, {}, {},
                       d.input(1, Type::U32));
  if (d.take_one_of({"test_wait", "try_wait"})) {
    // The last operand is how long the thread would like to sleep.
    if (d.operand_count() > 3) d.operand(3);
    emit_access(d, test_barrier, take_barrier_use(d, false), 1, {d.result(0, Type::Pred)},
                {d.input(2, d.take("parity") ? Type::U32 : Type::B64)});
    return;
  }
  MemoryUse use = take_barrier_use(d, true);
  use.releases = false;
  if (d.take("init")) {
    use.strong = false;
    emit_access(d, initialise_barrier, use, 0, {}, {d.input(1, Type::U32)}).flow(Flow::Originates);
  } else if (d.take("pending_count")) {
    d.emit(read_pending_count, {d.result(0, Type::U32)}, {d.input(1, Type::B64)});
  } else {
    d.require_one_of({"inval"});
    emit_access(d, invalidate_barrier, use, 0, {}, {}).flow(Flow::Originates);
  }
}

}  // namespace

/// Without `.noinc`, it adds an arrival to those that the phase lacks, and then makes it.
void decode_arrival_of_copies(Decoder& d) {
  d.kernel().is_asynchronous = true;
  const bool arrives = d.take("noinc");
  emit_update(d, take_barrier_use(d, true), TakesAllCopies | (arrives ? Arrives : 0), 0, {},
              d.constant(arrives ? 1 : 0, Type::U32), {});
}

void emit_delivery(Decoder& d, size_t position, ptx::Space space, uint32_t bytes) {
  d.require_one_of({"mbarrier::complete_tx::bytes"});
  d.kernel().is_asynchronous = true;
  MemoryUse use = kMbarrierUpdate;
  use.space = space;
  emit_update(d, use, DeliversBytes | TakesOwnCopy, position, {}, {}, d.constant(bytes, Type::U32));
}

hooks::Completion deliver_bytes(Warp& warp, const Instruction& in, uint32_t lane, uint64_t address,
                                uint32_t bytes) {
  Lanes<uint64_t> addresses;
  addresses.fill(address);
  Access access(warp, in, kMbarrierUpdate, addresses, kLaneBit[lane]);
  access.next();
  hooks::Completion phase{.count = UINT32_MAX};
  for_each_mbarrier(access, [&](LaneMask lanes) {
    const hooks::MbarrierUse use(access, lanes);
    if (!use.is_valid()) return;
    phase = use.current_phase();
    if (apply_update(access, lane, DeliversBytes, 0, bytes)) use.on_phase_completed();
  });
  finish_barrier_operation(access);
  return phase;
}

OpcodeTable mbarrier_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({{"mbarrier", decode_mbarrier}});
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
