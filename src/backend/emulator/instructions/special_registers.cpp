#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/lanewise.hpp"

namespace warpfuzz::emulator {
namespace {

using Reading = uint64_t (*)(Warp& warp, uint32_t axis);

uint32_t along(const Dim3& position, uint32_t axis) {
  return axis == 0 ? position.x : axis == 1 ? position.y : position.z;
}

uint64_t read_clock(Warp& warp, uint32_t /*axis*/) {
  warp.launch->had_effect = true;
  return hooks::read_clock(warp);
}

uint64_t read_launch_number(Warp& warp, uint32_t /*axis*/) {
  warp.launch->had_effect = true;
  return warp.launch->machine.launches_in_case;
}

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
};

constexpr auto kSpecialRegisters = std::to_array<SpecialRegister>({
    {"%ntid", [](Warp& warp, uint32_t axis) -> uint64_t { return along(warp.launch->shape.block, axis); }},
    {"%nctaid", [](Warp& warp, uint32_t axis) -> uint64_t { return along(warp.launch->shape.grid, axis); }},
    {"%ctaid", [](Warp& warp, uint32_t axis) -> uint64_t { return along(warp.block->position, axis); }},
    {"%clusterid",
     [](Warp& warp, uint32_t axis) -> uint64_t {
       return along(warp.block->position / warp.launch->cluster, axis);
     }},
    {"%nclusterid",
     [](Warp& warp, uint32_t axis) -> uint64_t {
       return along(warp.launch->shape.grid / warp.launch->cluster, axis);
     }},
    {"%cluster_ctaid",
     [](Warp& warp, uint32_t axis) -> uint64_t {
       return along(position_in(warp.launch->cluster, warp.block->rank), axis);
     }},
    {"%cluster_nctaid",
     [](Warp& warp, uint32_t axis) -> uint64_t { return along(warp.launch->cluster, axis); }},
    {"%cluster_ctarank", [](Warp& warp, uint32_t) -> uint64_t { return warp.block->rank; }},
    {"%cluster_nctarank", [](Warp& warp, uint32_t) { return warp.launch->cluster.volume(); }},
    {"%is_explicit_cluster",
     [](Warp& warp, uint32_t) -> uint64_t { return warp.launch->has_explicit_cluster ? 1 : 0; }},
    {"%warpid", warp_slot},
    {"%nwarpid",
     [](Warp& warp, uint32_t) -> uint64_t {
       return model_of(warp).max_threads_per_multiprocessor / kWarpSize;
     }},
    {"%smid",
     [](Warp& warp, uint32_t) -> uint64_t { return warp.block->ordinal % model_of(warp).multiprocessors; }},
    {"%nsmid", [](Warp& warp, uint32_t) -> uint64_t { return model_of(warp).multiprocessors; }},
    {"%gridid", read_launch_number},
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
  if (in.results[0].is_predicate())
    return warp.set_predicate(in.results[0], value != 0 ? kAllLanes : 0, lanes);
  if (in.results[0].is_wide())
    return write_lanes(warp, in.results[0], lanes, [&](uint32_t) { return value; });
  write_lanes(warp, in.results[0], lanes, [&](uint32_t) { return static_cast<uint32_t>(value); });
}

/// Reads a register whose value depends on nothing but the lane.
template <uint32_t (*Value)(uint32_t lane)>
void read_by_lane(Warp& warp, const Instruction& in, LaneMask lanes) {
  static constexpr Lanes<uint32_t> kValues = [] {
    Lanes<uint32_t> values{};
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) values[lane] = Value(lane);
    return values;
  }();
  if (in.results[0].is_wide())
    return write_lanes(warp, in.results[0], lanes, [](uint32_t lane) { return uint64_t{kValues[lane]}; });
  write_lanes(warp, in.results[0], lanes, [](uint32_t lane) { return kValues[lane]; });
}

constexpr uint32_t itself(uint32_t lane) { return lane; }

/// Gives the mask of the lanes from `From` after a lane, up to `To` after it. Beyond the warp, both stop.
template <int From, int To>
constexpr uint32_t mask_around(uint32_t lane) {
  const auto below = [lane](int distance) {
    return low_bits(std::max(static_cast<int>(lane) + distance, 0));
  };
  return static_cast<uint32_t>(below(To) & ~below(From));
}

Handler reader_by_lane(std::string_view name) {
  if (name == "%laneid") return vectorised<read_by_lane<itself>>();
  if (name == "%lanemask_eq") return vectorised<read_by_lane<mask_around<0, 1>>>();
  if (name == "%lanemask_lt") return vectorised<read_by_lane<mask_around<-32, 0>>>();
  if (name == "%lanemask_le") return vectorised<read_by_lane<mask_around<-32, 1>>>();
  if (name == "%lanemask_ge") return vectorised<read_by_lane<mask_around<0, 32>>>();
  return name == "%lanemask_gt" ? vectorised<read_by_lane<mask_around<1, 32>>>() : nullptr;
}

void read_thread_index(Warp& warp, const Instruction& in, LaneMask lanes) {
  const Dim3& block = warp.launch->shape.block;
  if (in.mode == 0 && warp.index * kWarpSize + last_lane(lanes) < block.x)
    return write_lanes(warp, in.results[0], lanes,
                       [&](uint32_t lane) { return warp.index * kWarpSize + lane; });
  // Floats hold these small numbers exactly, and the half keeps a quotient clear of its rounding.
  const auto divided = [](int32_t index, uint32_t by) {
    return static_cast<int32_t>((static_cast<float>(index) + 0.5F) * (1.0F / static_cast<float>(by)));
  };
  const uint32_t unit = in.mode == 0 ? 1 : in.mode == 1 ? block.x : block.x * block.y;
  const uint32_t extent = along(block, in.mode);
  const auto first = static_cast<int32_t>(warp.index * kWarpSize);
  write_lanes(warp, in.results[0], lanes, [&](uint32_t lane) {
    const int32_t units = divided(first + static_cast<int32_t>(lane), unit);
    return units - divided(units, extent) * static_cast<int32_t>(extent);
  });
}

}  // namespace

void emit_special_register(Decoder& d, Operand to, std::string_view name) {
  if (to.is_predicate() != (name == "%is_explicit_cluster")) Decoder::unsupported("a register's type");
  if (name == "%reserved_smem_offset_1") {
    const Operand address = d.constant(d.context().kernel().shared().reserved_address(), ptx::Type::U32);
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
  if (const Handler reader = reader_by_lane(stem)) {
    d.emit(reader, {to}, {});
    return;
  }
  const auto* found = std::ranges::find(kSpecialRegisters, stem, &SpecialRegister::name);
  if (found == kSpecialRegisters.end()) Decoder::unsupported(fmt::format("the name '{}'", name));
  d.emit(vectorised<read_uniform>(), {to}, {})
      .mode(axis)
      .immediate(reinterpret_cast<uintptr_t>(found->read))
      .from(stem == "%ntid" || stem == "%nctaid" ? Origin::Launch : Origin::Lanes);
}

}  // namespace warpfuzz::emulator
