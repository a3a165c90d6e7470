#include <algorithm>
#include <array>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/mbarrier.hpp"
#include "backend/emulator/instructions/memory_modifiers.hpp"

/// `cp.async`. Bytes are copied at once, but to the race checker they stay in flight until they are waited
/// for.
namespace warpfuzz::emulator {
namespace {

using ptx::Space;
using ptx::Type;

constexpr uint32_t kMaxCopyBytes = 16;

struct Fetched {
  std::array<std::byte, kMaxCopyBytes> bytes{};
  uint32_t unset = 0;
  bool is_poison = false;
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
    const MemoryUse use{.bytes = in.memory.bytes,
                        .spare_bytes = static_cast<uint8_t>(in.memory.bytes - size),
                        .agent = Agent::Copy,
                        .reads = true,
                        .bypasses_l1 = in.memory.bypasses_l1};
    for (Access access(warp, in, use, sources, size == 0 ? 0 : alike); access.next();) {
      for (const uint32_t lane : each_lane(access.lanes)) {
        std::copy_n(access.data(lane), size, fetched[lane].bytes.begin());
        fetched[lane].unset = access.page->unset.get(access.offsets[lane], size);
        fetched[lane].is_poison = access.was_dropped();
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
      if (fetched[lane].is_poison) hooks::on_poison_copied(access, lane);
    }
    ++warp.launch->changes;
    if (access.is_visible_to_others()) hooks::on_copy_started(access);
  }
}

void commit_group(Warp& warp, const Instruction& /*in*/, LaneMask lanes) {
  hooks::on_copies_committed(warp, lanes);
}

/// Lands the copies that are at least `mode` groups old.
void wait_for_copies(Warp& warp, const Instruction& in, LaneMask lanes) {
  hooks::on_copies_awaited(warp, lanes, in.mode);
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
  const auto size = static_cast<uint32_t>(d.literal(2));
  if (use.space != Space::Shared || size > kMaxCopyBytes) Decoder::unsupported();
  use.bytes = size;
  use.agent = Agent::Copy;
  use.writes = true;
  const Address source = d.address(1, Space::Global);
  const Operand base = source.base.is_register() ? source.base : d.constant(source.offset, Type::U64);
  emit_access(d, start_copy, use, 0, {}, {base, source_size(d, size, operands > 3)})
      .mode(source.base.is_register() ? static_cast<uint32_t>(source.offset) : 0)
      .flow(Flow::Originates);
}

void decode_cp(Decoder& d) {
  const bool reduces = d.take("reduce");
  d.require_one_of({"async"});
  if (d.take("bulk")) return decode_bulk_copy(d, reduces);
  if (reduces) Decoder::unsupported();
  if (d.take("commit_group")) {
    d.emit(commit_group, {}, {});
  } else if (d.take("wait_group")) {
    d.emit(wait_for_copies, {}, {}).mode(d.literal(0) + 1);
  } else if (d.take("wait_all")) {
    d.emit(wait_for_copies, {}, {});
  } else if (d.take("mbarrier")) {
    d.require_one_of({"arrive"});
    decode_arrival_of_copies(d);
  } else {
    decode_copy(d);
  }
}

}  // namespace

OpcodeTable async_copy_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({{"cp", decode_cp}});
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
