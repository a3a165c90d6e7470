#include "backend/emulator/instructions/tensor_maps.hpp"

#include <fmt/core.h>

#include <array>
#include <cstddef>

#include "backend/emulator/checks/async_hooks.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/memory_modifiers.hpp"
#include "backend/emulator/instructions/transfers.hpp"
#include "support/errors.hpp"

/// Reading, changing and publishing tensor maps on the device.
namespace warpfuzz::emulator {
namespace {

using ptx::Space;
using ptx::Type;

/// Calls `visit(access, offset in the map)` for each chunk of the map at a generic address.
template <class Visit>
void for_each_chunk_of_map(Warp& warp, const Instruction& in, uint32_t lane, uint64_t address, bool writes,
                           Visit visit) {
  const MemoryUse use{.bytes = kChunkBytes, .reads = !writes, .writes = writes, .bypasses_l1 = true};
  for (uint32_t offset = 0; offset < sizeof(TensorMap); offset += kChunkBytes) {
    Lanes<uint64_t> addresses;
    addresses.fill(address + offset);
    Access access(warp, in, use, addresses, kLaneBit[lane]);
    access.next();
    visit(access, offset);
  }
}

std::byte* bytes_of(TensorMap& map, uint32_t offset) { return reinterpret_cast<std::byte*>(&map) + offset; }

void acquire_map(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (const uint32_t lane : each_lane(lanes)) {
    const uint64_t address = warp.value(in.inputs[0], lane);
    if (lane != first_lane(lanes) && address == warp.value(in.inputs[0], first_lane(lanes))) continue;
    TensorMap map;
    for_each_chunk_of_map(warp, in, lane, address, false, [&](Access& access, uint32_t offset) {
      std::memcpy(bytes_of(map, offset), access.data(lane), kChunkBytes);
    });
    hooks::on_tensor_map_acquired(warp, address, map);
  }
}

/// The warp copies the map at input 1 to input 0 together. Its first lane stands for it.
void publish_map(Warp& warp, const Instruction& in, LaneMask lanes) {
  const uint32_t lane = first_lane(lanes);
  hooks::on_lanes_synchronised(warp, lanes);
  TensorMap map;
  for_each_chunk_of_map(warp, in, lane, warp.value(in.inputs[1], lane), false,
                        [&](Access& access, uint32_t offset) {
                          std::memcpy(bytes_of(map, offset), access.data(lane), kChunkBytes);
                          finish_load(access, {});
                        });
  for_each_chunk_of_map(warp, in, lane, warp.value(in.inputs[0], lane), true,
                        [&](Access& access, uint32_t offset) {
                          std::memcpy(access.data(lane), bytes_of(map, offset), kChunkBytes);
                          finish_store(access, {}, access.lanes);
                        });
  hooks::on_lanes_synchronised(warp, lanes);
}

void decode_replace(Decoder& d) {
  struct Field {
    std::string_view name;
    size_t offset;
    uint32_t count;
  };
  constexpr uint32_t kEach = TensorMap::kMostDimensions;
  constexpr auto kFields = std::to_array<Field>({{"global_address", offsetof(TensorMap, address), 1},
                                                 {"global_stride", offsetof(TensorMap, strides), kEach - 1},
                                                 {"global_dim", offsetof(TensorMap, sizes), kEach},
                                                 {"box_dim", offsetof(TensorMap, box), kEach},
                                                 {"element_stride", offsetof(TensorMap, steps), kEach},
                                                 {"rank", offsetof(TensorMap, last_dimension), 1},
                                                 {"elemtype", offsetof(TensorMap, type), 1},
                                                 {"interleave_layout", offsetof(TensorMap, interleave), 1},
                                                 {"swizzle_mode", offsetof(TensorMap, swizzle), 1},
                                                 {"fill_mode", offsetof(TensorMap, fills_with_nan), 1}});
  const auto* field = std::ranges::find_if(kFields, [&](const Field& each) { return d.take(each.name); });
  if (field == kFields.end()) Decoder::unsupported("its field");
  d.require_one_of({"tile"});
  d.require_one_of({"b1024"});
  MemoryUse use = take_memory_use(d, 0);
  const Type type = d.take_type();
  const uint64_t index = field->count == 1 ? 0 : d.literal(1);
  if (index >= field->count || (ptx::size_of(type) == 8) != (field->offset < offsetof(TensorMap, sizes)))
    Decoder::unsupported("its operands");
  use.bytes = ptx::size_of(type);
  use.writes = true;
  emit_access(d, store_handler(type, 1), use, 0, {}, {d.input(field->count == 1 ? 1 : 2, type)})
      .instruction.immediate += field->offset + index * use.bytes;
}

void decode_tensormap(Decoder& d) {
  if (d.require_one_of({"replace", "cp_fenceproxy"}) == 0) return decode_replace(d);
  for (const char* word : {"global", "shared::cta", "tensormap::generic", "release", "sync", "aligned"})
    d.require_one_of({word});
  if (!take_scope(d) || d.literal(2) != sizeof(TensorMap)) Decoder::unsupported("its operands");
  emit_convergence(d);
  const std::vector<Operand> addresses = {d.generic_address(0, Space::Global),
                                          d.generic_address(1, Space::Shared)};
  d.emit(publish_map, {}, addresses).flow(Flow::Originates).instruction.memory = {
      .bytes = kChunkBytes, .space = Space::Global, .writes = true};
}

}  // namespace

TensorMap read_tensor_map(Warp& warp, const Instruction& in, uint32_t lane, uint64_t address,
                          uint32_t dimensions) {
  const auto fail = [&](FindingKind kind, std::string_view problem) {
    hooks::on_bad_operand(warp, in, lane, kind, fmt::format("a bad tensor map: {}", problem));
  };
  if (window_of(address) == kLocalWindow || window_of(address) == kSharedWindow)
    fail(FindingKind::OutOfBounds,
         "it must lie in global or constant memory, or in a parameter that is declared const "
         "__grid_constant__");
  if (address % TensorMap::kAlignment != 0)
    fail(FindingKind::Misaligned, "it is not itself aligned to 64 bytes");
  TensorMap map;
  for_each_chunk_of_map(warp, in, lane, address, false, [&](Access& access, uint32_t offset) {
    if (access.page->unset.any(access)) fail(FindingKind::OutOfBounds, "nothing has written it");
    std::memcpy(bytes_of(map, offset), access.data(lane), kChunkBytes);
    finish_load(access, {});
    if (offset + kChunkBytes == sizeof map) hooks::on_tensor_map_used(access, address, map);
  });
  if (const std::string problem = map.problem(); !problem.empty()) fail(FindingKind::OutOfBounds, problem);
  if (map.interleave != 0)
    throw Refusal(fmt::format("the emulator cannot copy interleaved tensors, as {} does",
                              warp.launch->kernel.info.name));
  if (map.last_dimension + 1 != dimensions)
    fail(FindingKind::OutOfBounds,
         fmt::format("it has {} dimensions, but the copy has {}", map.last_dimension + 1, dimensions));
  return map;
}

void decode_tensor_map_fence(Decoder& d) {
  const bool acquires = d.require_one_of({"release", "acquire"}) == 1;
  if (!take_scope(d) || (acquires && d.literal(1) != sizeof(TensorMap))) Decoder::unsupported("its operands");
  if (acquires) d.emit(acquire_map, {}, {d.generic_address(0, Space::Generic)}).flow(Flow::Originates);
}

OpcodeTable tensor_map_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({{"tensormap", decode_tensormap}});
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
