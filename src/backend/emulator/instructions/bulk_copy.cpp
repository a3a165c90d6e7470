#include "backend/emulator/instructions/bulk_copy.hpp"

#include <fmt/core.h>

#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/mbarrier.hpp"
#include "backend/emulator/instructions/memory_modifiers.hpp"

namespace warpfuzz::emulator {
namespace {

using ptx::Space;
using ptx::Type;

BulkForm form_of(const Instruction& in) { return std::bit_cast<BulkForm>(in.mode); }

void copy_range(BulkCopy& copy, Warp& warp, const Instruction& in, uint32_t lane, uint64_t destination) {
  const auto size = static_cast<uint32_t>(warp.value(in.inputs[BulkSize], lane));
  if (size % kChunkBytes != 0)
    hooks::on_bad_operand(warp, in, lane, FindingKind::Misaligned,
                          fmt::format("a bulk copy of {} bytes, which is no multiple of 16", size));
  const Reducer reducer =
      form_of(in).reduces ? reducer_for(form_of(in).operation, form_of(in).type) : nullptr;
  const uint64_t source = warp.value(in.inputs[BulkSource], lane);
  for (uint64_t done = 0; done < size; done += kChunkBytes)
    copy.store(destination + done, copy.load(source + done, kChunkBytes, {}), kChunkBytes, kChunkBytes,
               reducer);
  copy.finish(size);
}

void copy_in_bulk(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (const uint32_t lane : each_lane(lanes)) {
    const uint64_t destination = warp.value(in.inputs[BulkDestination], lane);
    const uint64_t mbarrier = warp.value(in.inputs[BulkMbarrier], lane);
    const auto copy_to = [&](uint64_t to, uint64_t signalled) {
      if (in.memory.agent == Agent::BulkCopy &&
          locate_shared(warp, to).block != locate_shared(warp, signalled).block)
        hooks::on_misuse(warp, in, lane,
                         "the mbarrier of a bulk copy must lie in the same block as its destination");
      BulkCopy copy(warp, in, lane, signalled);
      reinterpret_cast<BulkBody>(in.immediate)(copy, warp, in, lane, to);
    };
    if (!form_of(in).multicasts) copy_to(destination, mbarrier);
    for (const uint32_t rank : each_lane(warp.value(in.inputs[BulkRanks], lane)))
      copy_to(in_block_of_rank(destination, rank), in_block_of_rank(mbarrier, rank));
  }
}

/// `mode` counts the groups that may stay pending, and `immediate` is set if the others must have written
/// too.
void await_bulk_groups(Warp& warp, const Instruction& in, LaneMask lanes) {
  hooks::on_bulk_groups_awaited(warp, lanes, in.mode, in.immediate != 0);
}

/// Input 1 counts the bytes.
void store_zeros(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (const uint32_t lane : each_lane(lanes)) {
    const uint64_t size = warp.value(in.inputs[1], lane);
    if (size % in.memory.bytes != 0)
      hooks::on_bad_operand(warp, in, lane, FindingKind::Misaligned,
                            fmt::format("st.bulk of {} bytes, which is no multiple of 8", size));
    for (uint64_t done = 0; done < size; done += in.memory.bytes) {
      Access access(warp, in, kLaneBit[lane]);
      access.displacement += done;
      access.next();
      finish_store(access, {}, access.store(lane, 0, uint64_t{0}) ? access.lanes : 0);
    }
  }
}

void add_coordinates(Decoder& d, size_t position, std::vector<Operand>& inputs) {
  const size_t dimensions = 1 + d.require_one_of({"1d", "2d", "3d", "4d", "5d"});
  const ptx::Operand& list = d.operand(position).elements.back();
  if (list.kind != ptx::Operand::Kind::List || list.elements.size() != dimensions)
    Decoder::unsupported("its coordinates");
  for (const ptx::Operand& coordinate : list.elements) inputs.push_back(d.input(coordinate, Type::S32));
  d.take("tile");
  d.take("cta_group::1");
}

}  // namespace

BulkCopy::BulkCopy(Warp& warp, const Instruction& in, uint32_t lane, uint64_t mbarrier)
    : warp_(warp),
      instruction_(in),
      lane_(lane),
      mbarrier_(mbarrier),
      source_(warp, in, lane,
              {.space = form_of(in).is_from_global ? Space::Global : Space::Shared,
               .stays_in_block = !form_of(in).is_from_global,
               .reads = true}),
      destination_(warp, in, lane,
                   {.space = in.memory.space,
                    .stays_in_block = form_of(in).stays_in_block,
                    .writes = true,
                    .is_atomic = form_of(in).reduces}) {}

BulkCopy::Chunk BulkCopy::load(uint64_t from, uint32_t width, const Chunk& filling) {
  Chunk chunk = filling;
  source_.go_to(from, width);
  width == kChunkBytes ? std::memcpy(chunk.data(), source_.data(), kChunkBytes)
                       : std::memcpy(chunk.data(), source_.data(), width);
  return chunk;
}

void BulkCopy::store(uint64_t to, Chunk chunk, uint32_t width, uint32_t loaded, Reducer reducer) {
  destination_.go_to(to, width);
  if (reducer != nullptr) {
    const Chunk given = chunk;
    std::memcpy(chunk.data(), destination_.data(), width);
    reducer(chunk.data(), given.data(), width, instruction_.memory.space == Space::Global);
  }
  destination_.store(chunk.data(), source_, loaded, reducer != nullptr);
}

void BulkCopy::finish(uint32_t bytes) {
  if (instruction_.memory.agent == Agent::BulkStore) {
    source_.finish(hooks::open_bulk_group(warp_, lane_, false));
    return destination_.finish(hooks::open_bulk_group(warp_, lane_, true));
  }
  const hooks::Completion phase = deliver_bytes(warp_, instruction_, lane_, mbarrier_, bytes);
  source_.finish(phase);
  destination_.finish(phase);
}

void decode_bulk_copy(Decoder& d, bool reduces) {
  if (d.take("commit_group")) return void(d.emit(hooks::on_bulk_group_committed, {}, {}));
  if (d.take("wait_group"))
    return void(d.emit(await_bulk_groups, {}, {}).mode(d.literal(0)).immediate(d.take("read") ? 0 : 1));
  if (d.take("prefetch")) {
    d.take_prefixed("");
    return void(d.operand(d.operand_count() - 1));
  }
  const bool is_tensor = d.take("tensor");
  if (is_tensor && !d.kernel().has_compact_shared)
    Decoder::unsupported("its lying in another file than the kernel");
  BulkForm form{.reduces = reduces,
                .multicasts = d.take("multicast::cluster"),
                .stays_in_block = !d.has("shared::cluster")};
  const Space to = d.take_space();
  const Space from = d.take_space();
  const bool has_mbarrier = d.require_one_of({"bulk_group", "mbarrier::complete_tx::bytes"}) == 1;
  if (to != (has_mbarrier ? Space::Shared : Space::Global) ||
      (from != Space::Shared && from != Space::Global))
    Decoder::unsupported();
  form.is_from_global = from == Space::Global;
  form.stays_in_block &= has_mbarrier;
  if (reduces) form.operation = take_atomic_operation(d);
  if (reduces && !is_tensor) form.type = d.take_type();
  if (reduces && !is_tensor && reducer_for(form.operation, form.type) == nullptr)
    Decoder::unsupported("its type");
  d.take("noftz");

  const Operand zero = d.constant(0, Type::U64);
  const auto address = [&](size_t position, Space space) {
    return d.generic_address(position, space, is_tensor && space == Space::Global ? 2 : 1);
  };
  size_t next = 2;
  std::vector<Operand> inputs = {address(0, to), address(1, from),
                                 is_tensor ? zero : d.input(next++, Type::U32)};
  inputs.push_back(has_mbarrier ? address(next++, Space::Shared) : zero);
  inputs.push_back(form.multicasts ? d.input(next++, Type::B16) : zero);
  if (d.take("L2::cache_hint")) d.operand(next);
  if (is_tensor) add_coordinates(d, form.is_from_global ? 1 : 0, inputs);
  d.emit(copy_in_bulk, {}, inputs)
      .immediate(reinterpret_cast<uintptr_t>(is_tensor ? copy_tile : copy_range))
      .mode(std::bit_cast<uint32_t>(form))
      .flow(Flow::Originates)
      .instruction.memory = {.bytes = kChunkBytes,
                             .space = to,
                             .agent = has_mbarrier ? Agent::BulkCopy : Agent::BulkStore,
                             .goes_by_tensor_map = is_tensor,
                             .writes = true};
}

void decode_bulk_store(Decoder& d) {
  MemoryUse use = take_memory_use(d, 0);
  use.bytes = sizeof(uint64_t);
  use.writes = true;
  const ptx::Operand& size = d.operand(1);
  const bool is_narrow =
      size.kind == ptx::Operand::Kind::Register && ptx::size_of(d.context().body().registers[size.index]) < 8;
  if (d.literal(2) != 0) Decoder::unsupported("its value");
  emit_access(d, store_zeros, use, 0, {}, {d.input(1, is_narrow ? Type::U32 : Type::U64)})
      .flow(Flow::Originates);
}

}  // namespace warpfuzz::emulator
