#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/lanewise.hpp"

namespace warpfuzz::emulator {
namespace {

/// `argument` is the axis of a vector register, or else the lane.
using Reading = uint64_t (*)(Warp& warp, uint32_t argument);

uint32_t along(const Dim3& position, uint32_t axis) {
  return axis == 0 ? position.x : axis == 1 ? position.y : position.z;
}

uint64_t read_clock(Warp& warp, uint32_t /*axis*/) { return hooks::read_clock(warp); }

const DeviceModel& model_of(const Warp& warp) { return warp.launch->machine.options.model; }

/// Blocks are dealt to the multiprocessors in turn, and each takes the next of the slots there.
uint64_t warp_slot(Warp& warp, uint32_t /*axis*/) {
  const uint64_t multiprocessors = model_of(warp).multiprocessors;
  const uint64_t blocks_each = std::max<uint64_t>(warp.launch->max_resident_blocks / multiprocessors, 1);
  return warp.block->ordinal / multiprocessors % blocks_each * warp.block->warps().size() + warp.index;
}

struct SpecialRegister {
  std::string_view name;
  Reading read;
  bool by_lane = false;
};

constexpr auto kSpecialRegisters = std::to_array<SpecialRegister>({
    {"%ntid", [](Warp& warp, uint32_t axis) -> uint64_t { return along(warp.launch->shape.block, axis); }},
    {"%nctaid", [](Warp& warp, uint32_t axis) -> uint64_t { return along(warp.launch->shape.grid, axis); }},
    {"%ctaid", [](Warp& warp, uint32_t axis) -> uint64_t { return along(warp.block->position, axis); }},
    {"%laneid", [](Warp&, uint32_t lane) -> uint64_t { return lane; }, true},
    {"%lanemask_eq", [](Warp&, uint32_t lane) -> uint64_t { return kLaneBit[lane]; }, true},
    {"%lanemask_lt", [](Warp&, uint32_t lane) { return low_bits(lane); }, true},
    {"%lanemask_le", [](Warp&, uint32_t lane) { return low_bits(lane + 1); }, true},
    {"%lanemask_ge", [](Warp&, uint32_t lane) { return ~low_bits(lane); }, true},
    {"%lanemask_gt", [](Warp&, uint32_t lane) { return ~low_bits(lane + 1); }, true},
    {"%warpid", warp_slot},
    {"%nwarpid",
     [](Warp& warp, uint32_t) -> uint64_t {
       return model_of(warp).max_threads_per_multiprocessor / kWarpSize;
     }},
    {"%smid",
     [](Warp& warp, uint32_t) -> uint64_t { return warp.block->ordinal % model_of(warp).multiprocessors; }},
    {"%nsmid", [](Warp& warp, uint32_t) -> uint64_t { return model_of(warp).multiprocessors; }},
    {"%gridid", [](Warp& warp, uint32_t) { return warp.launch->machine.launches_in_case; }},
    {"%clock", read_clock},
    {"%clock64", read_clock},
    {"%globaltimer", read_clock},
    {"%globaltimer_lo", read_clock},
    {"%dynamic_smem_size", [](Warp& warp, uint32_t) { return warp.launch->shape.dynamic_shared_bytes; }},
    {"%total_smem_size",
     [](Warp& warp, uint32_t) {
       return warp.launch->shape.dynamic_shared_bytes + warp.launch->kernel.info.static_shared_bytes;
     }},
    // Cooperative groups find their grid barrier here.
    {"%envreg1", [](Warp& warp, uint32_t) { return warp.launch->grid_workspace >> 32; }},
    {"%envreg2", [](Warp& warp, uint32_t) { return warp.launch->grid_workspace & low_bits(32); }},
});

void read_uniform(Warp& warp, const Instruction& in, LaneMask lanes) {
  const uint64_t value = reinterpret_cast<Reading>(in.immediate)(warp, in.mode);
  if (in.results[0].is_wide())
    return write_lanes(warp, in.results[0], lanes, [&](uint32_t) { return value; });
  write_lanes(warp, in.results[0], lanes, [&](uint32_t) { return static_cast<uint32_t>(value); });
}

void read_by_lane(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (const uint32_t lane : each_lane(lanes))
    warp.set_value(in.results[0], lane, reinterpret_cast<Reading>(in.immediate)(warp, lane));
}

void read_thread_index(Warp& warp, const Instruction& in, LaneMask lanes) {
  const Dim3& block = warp.launch->shape.block;
  Dim3 position = position_in(block, uint64_t{warp.index} * kWarpSize);
  if (position.x + last_lane(lanes) < block.x) {
    const uint32_t first = along(position, in.mode);
    const uint32_t moving = in.mode == 0 ? ~0U : 0;
    return write_lanes(warp, in.results[0], lanes, [&](uint32_t lane) { return first + (lane & moving); });
  }
  Lanes<uint32_t> indices;
  for (uint32_t& index : indices) {
    index = along(position, in.mode);
    if (++position.x == block.x) position = {0, position.y + 1, position.z};
    if (position.y == block.y) position = {0, 0, position.z + 1};
  }
  write_lanes(warp, in.results[0], lanes, [&](uint32_t lane) { return indices[lane]; });
}

}  // namespace

void emit_special_register(Decoder& d, Operand to, std::string_view name) {
  if (name == "%reserved_smem_offset_1") {
    const Operand address = d.constant(d.context().kernel().reserved_shared_address(), ptx::Type::U32);
    return emit_integer_conversion(d, to, to.is_wide() ? ptx::Type::U64 : ptx::Type::U32, address,
                                   ptx::Type::U32);
  }
  const bool has_axis = name.ends_with(".x") || name.ends_with(".y") || name.ends_with(".z");
  const uint32_t axis = has_axis ? name.back() - 'x' : 0;
  const std::string_view stem = name.substr(0, name.size() - (has_axis ? 2 : 0));
  if (stem == "%tid" && !to.is_wide()) {
    d.emit(vectorised<read_thread_index>(), {to}, {}).mode(axis).reads_thread_x = axis == 0;
    return;
  }
  const auto* found = std::ranges::find(kSpecialRegisters, stem, &SpecialRegister::name);
  if (found == kSpecialRegisters.end()) Decoder::unsupported(fmt::format("the name '{}'", name));
  d.emit(found->by_lane ? read_by_lane : vectorised<read_uniform>(), {to}, {})
      .mode(axis)
      .immediate(reinterpret_cast<uintptr_t>(found->read))
      .from(stem == "%ntid" || stem == "%nctaid" ? Origin::Launch : Origin::Lanes);
}

}  // namespace warpfuzz::emulator
