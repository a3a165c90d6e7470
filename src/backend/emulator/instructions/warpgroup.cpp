#include <algorithm>
#include <array>

#include "backend/emulator/checks/async_hooks.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/matrix.hpp"

/// The groups of `wgmma`, and `setmaxnreg`. Each warp computes its own rows of a product as it comes to it.
namespace warpfuzz::emulator {
namespace {

/// A multiprocessor has so many registers for each lane.
constexpr uint32_t kRegistersOfAllWarps = 2048;
constexpr uint32_t kRegisterStep = 8;
constexpr uint32_t kFewestRegisters = 24;
constexpr uint32_t kMostRegisters = 256;

void commit_product_group(Warp& warp, const Instruction& /*in*/, LaneMask /*lanes*/) {
  hooks::on_products_committed(warp);
  ++warp.product_groups;
  ++warp.launch->changes;
  review_conditions(warp);
}

/// `mode` counts the groups that may stay pending.
uint32_t awaited_groups(const Warp& warp, const Instruction& in) {
  return warp.product_groups - std::min(warp.product_groups, in.mode);
}

/// A wait covers the rows of the other three warps too. CUTLASS relies on that when one thread frees a stage.
bool have_all_committed(Warp& warp, const Instruction& in, LaneMask /*lanes*/) {
  return std::ranges::all_of(warp.block->group_of(warp), [&](const Warp& other) {
    return other.live == 0 || other.product_groups >= awaited_groups(warp, in);
  });
}

void complete_product_groups(Warp& warp, const Instruction& in, LaneMask lanes) {
  hooks::on_products_completed(warp, lanes, awaited_groups(warp, in));
}

/// `mode` is the new count. Only machine code tells a block's pool, so it is taken to be the largest that can
/// be.
bool take_registers(Warp& warp, const Instruction& in, LaneMask /*lanes*/) {
  const std::span<Warp> warps = warp.block->warps();
  const uint32_t at_start =
      std::min<uint32_t>(kRegistersOfAllWarps / warps.size() / kRegisterStep * kRegisterStep, kMostRegisters);
  uint32_t wanted = in.mode;
  for (const Warp& other : warps) {
    if (&other != &warp && other.live != 0)
      wanted += other.register_count != 0 ? other.register_count : at_start;
  }
  if (wanted > kRegistersOfAllWarps) return false;
  warp.register_count = in.mode;
  return true;
}

void offer_registers(Warp& warp, const Instruction& /*in*/, LaneMask /*lanes*/) { review_conditions(warp); }

void decode_wgmma(Decoder& d) {
  if (!d.kernel().has_compact_shared) Decoder::unsupported("its lying in another file than the kernel");
  const uint32_t kind = d.require_one_of({"mma_async", "fence", "commit_group", "wait_group"});
  emit_matrix_start(d);
  if (kind == 0) return decode_mma_async(d);
  if (kind != 3) return void(d.emit(kind == 1 ? hooks::on_product_fence : commit_product_group, {}, {}));
  emit_wait(d, have_all_committed).mode(d.literal(0));
  d.emit(complete_product_groups, {}, {}).mode(d.literal(0));
}

void decode_setmaxnreg(Decoder& d) {
  d.require_one_of({"inc", "dec"});
  for (const char* word : {"sync", "aligned", "u32"}) d.require_one_of({word});
  const int64_t count = d.literal(0);
  if (count < kFewestRegisters || count > kMostRegisters || count % kRegisterStep != 0)
    Decoder::unsupported("its count");
  emit_convergence(d);
  emit_wait(d, take_registers).mode(count);
  d.emit(offer_registers, {}, {});
}

}  // namespace

OpcodeTable warpgroup_opcodes() {
  static constexpr auto kOpcodes =
      std::to_array<Opcode>({{"wgmma", decode_wgmma}, {"setmaxnreg", decode_setmaxnreg}});
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
