#include <fmt/core.h>

#include <array>

#include "backend/emulator/checks/async_hooks.hpp"
#include "backend/emulator/execution/runs.hpp"
#include "backend/emulator/instructions/bulk_copy.hpp"
#include "backend/emulator/instructions/float_formats.hpp"
#include "backend/emulator/instructions/swizzle.hpp"
#include "backend/emulator/instructions/tensor_maps.hpp"

/// Copies of a tile between a tensor in global memory and shared memory. What PTX leaves open is as an H200
/// does it.
namespace warpfuzz::emulator {
namespace {

using ptx::Type;
using Coordinates = std::array<int64_t, TensorMap::kMostDimensions>;

constexpr uint32_t kTileAlignment = 128;

BulkCopy::Chunk filling_of(const TensorMap& map) {
  constexpr uint16_t kNanInAnyFloat = 0x7ff7;
  std::array<uint16_t, kChunkBytes / 2> halves{};
  if (map.fills_with_nan != 0) halves.fill(kNanInAnyFloat);
  return std::bit_cast<BulkCopy::Chunk>(halves);
}

void round_to_tf32(BulkCopy::Chunk& chunk, uint32_t bytes) {
  auto words = std::bit_cast<std::array<uint32_t, kChunkBytes / 4>>(chunk);
  for (uint32_t& word : std::span(words).first(bytes / 4))
    word = std::isnan(std::bit_cast<float>(word)) ? 0x7fffe000 : (word + 0xfff + (word >> 13 & 1)) & ~0x1fffU;
  chunk = std::bit_cast<BulkCopy::Chunk>(words);
}

Reducer reducer_of(const Warp& warp, const Instruction& in, uint32_t lane, const TensorMap& map) {
  constexpr std::array kTypes = {Type::U8,  Type::U16, Type::U32, Type::S32,  Type::U64, Type::S64, Type::F16,
                                 Type::F32, Type::F32, Type::F64, Type::BF16, Type::F32, Type::F32};
  const auto form = std::bit_cast<BulkForm>(in.mode);
  const Reducer reducer =
      form.reduces ? reducer_for(form.operation, kTypes.at(map.type),
                                 map.type == TensorMap::F32Flushed || map.type == TensorMap::TF32Flushed)
                   : nullptr;
  if (form.reduces && reducer == nullptr)
    hooks::on_bad_operand(warp, in, lane, FindingKind::OutOfBounds,
                          "a bad tensor map: its element type has no such reduction");
  return reducer;
}

int64_t size_along(const TensorMap& map, uint32_t axis) { return int64_t{map.sizes[axis] - 1} + 1; }

/// Gives the address of a row's element 0, unless the row lies outside the tensor.
std::optional<uint64_t> row_at(const TensorMap& map, const Coordinates& corner, uint32_t row) {
  uint64_t address = map.address;
  for (uint32_t axis = 1; axis <= map.last_dimension; ++axis) {
    const uint32_t count = map.count_along(axis);
    const int64_t index = corner[axis] + int64_t{row % count} * map.steps[axis];
    if (index < 0 || index >= size_along(map, axis)) return std::nullopt;
    address += index * map.strides[axis - 1];
    row /= count;
  }
  return address;
}

/// A card stores all of the chunk in which a row ends. What of that lies past the allocation harms nothing.
uint32_t stored_bytes(const Warp& warp, const Instruction& in, uint64_t address, uint32_t inside) {
  if (inside % kChunkBytes == 0) return inside;
  const MemoryObject* object = shared_or_global_object(warp, in.memory, address);
  if (object == nullptr || !object->contains(address, inside)) return inside;
  return std::min<uint64_t>(kChunkBytes, object->base() + object->size() - address);
}

Coordinates corner_of(const Warp& warp, const Instruction& in, uint32_t lane, const TensorMap& map) {
  Coordinates corner{};
  for (uint32_t axis = 0; axis <= map.last_dimension; ++axis) {
    corner[axis] = static_cast<int32_t>(warp.value(in.inputs[BulkCoordinates + axis], lane));
    if (corner[axis] < 0 && in.memory.agent == Agent::BulkStore)
      hooks::on_bad_operand(
          warp, in, lane, FindingKind::OutOfBounds,
          fmt::format("coordinate {} of a tensor store is {}, but must not be negative", axis, corner[axis]));
  }
  if (corner[0] * map.element_bytes() % kChunkBytes != 0) {
    hooks::on_bad_operand(
        warp, in, lane, FindingKind::Misaligned,
        fmt::format("a tile starts at element {} of its rows, which is no multiple of 16 bytes", corner[0]));
  }
  return corner;
}

}  // namespace

void copy_tile(BulkCopy& copy, Warp& warp, const Instruction& in, uint32_t lane, uint64_t destination) {
  const bool stores = in.memory.agent == Agent::BulkStore;
  const uint64_t source = warp.value(in.inputs[BulkSource], lane);
  const uint64_t tile = stores ? source : destination;
  const TensorMap map =
      read_tensor_map(warp, in, lane, stores ? destination : source, in.input_count - BulkCoordinates);
  if (tile % kTileAlignment != 0)
    hooks::on_bad_operand(warp, in, lane, FindingKind::Misaligned,
                          "a tensor copy's tile in shared memory is not aligned to 128 bytes");
  const Coordinates corner = corner_of(warp, in, lane, map);
  const Reducer reducer = reducer_of(warp, in, lane, map);
  const BulkCopy::Chunk filling = filling_of(map);
  const int64_t element = map.element_bytes();
  const uint32_t row_bytes = map.box[0] * element;
  const uint32_t pitch = map.swizzle != 0 ? map.swizzle_bytes() : row_bytes;
  const uint64_t rows = map.rows();
  for (uint32_t row = 0; row < rows; ++row) {
    const std::optional<uint64_t> start = row_at(map, corner, row);
    for (uint32_t done = 0; done < row_bytes; done += kChunkBytes) {
      const uint64_t shared = swizzled(tile + uint64_t{row} * pitch + done, map.swizzle_bytes());
      const int64_t offset = corner[0] * element + done;
      const uint64_t global = start.value_or(0) + offset;
      const uint32_t inside =
          !start || offset < 0 ? 0
                               : std::clamp<int64_t>(size_along(map, 0) * element - offset, 0, kChunkBytes);
      if (stores) {
        const uint32_t width = stored_bytes(warp, in, global, inside);
        if (width != 0) copy.store(global, copy.load(shared, kChunkBytes, filling), width, width, reducer);
        continue;
      }
      BulkCopy::Chunk chunk = inside != 0 ? copy.load(global, inside, filling) : filling;
      if (map.type >= TensorMap::TF32) round_to_tf32(chunk, inside);
      copy.store(shared, chunk, kChunkBytes, inside, nullptr);
    }
  }
  copy.finish(rows * row_bytes);
}

}  // namespace warpfuzz::emulator
