#include "backend/emulator/checks/uninitialized_read.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backend/emulator/checks/hoisted_loads.hpp"
#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

constexpr std::string_view kStoredEffect = "is computed with and stored to global memory";

uint64_t bits_of_bytes(uint32_t flags) {
  uint64_t bits = 0;
  for (const uint32_t byte : each_lane(flags)) bits |= uint64_t{0xff} << (8 * byte);
  return bits;
}

/// Memory knows only whole bytes. One that a bit field has partly filled counts as set.
uint32_t unset_bytes_of(const Shadow& shadow) {
  uint32_t flags = 0;
  for (uint32_t byte = 0; byte < 8; ++byte) {
    const auto bits = static_cast<uint8_t>(shadow.unset >> (8 * byte));
    if (shadow.derived ? bits != 0 : bits == 0xff) flags |= 1U << byte;
  }
  return flags;
}

bool is_poison(const Launch& launch, const Shadow& value) {
  return value.unset_from == &kDroppedLoad || launch.machine.reporter.has_abandoned_a_launch();
}

/// Poison is followed even while unset bytes are not.
bool is_checked(const Access& access) {
  return access.warp.launch->checks.has(FindingKind::UninitializedRead) ||
         access.page->derived_from == &kDroppedLoad;
}

void note_stored_poison(const Access& access) {
  Poison& spread = access.warp.launch->poison;
  if (access.space == ptx::Space::Global)
    spread = std::max(spread, access.page->always_set ? Poison::Escaped : Poison::Stored);
}

Shadow shadow_of_memory(const Access& access, uint32_t offset, uint32_t bytes) {
  const Page& page = *access.page;
  const uint32_t flags = page.unset.get(offset, bytes);
  if (flags == 0) return {};
  const bool derived = (page.derived.get(offset, bytes) & flags) != 0;
  const bool came_from_elsewhere = derived || (access.use.in_frame && page.derived_from != nullptr);
  const bool was_brought = came_from_elsewhere || (page.brought.get(offset, bytes) & flags) != 0;
  Shadow shadow{.unset = bits_of_bytes(flags),
                .unset_from = came_from_elsewhere ? page.derived_from : &access.instruction,
                .unset_in = was_brought                          ? page.brought_from
                            : access.space == ptx::Space::Global ? access.lead_address
                                                                 : 0,
                .derived = derived};
  if (access.use.extends_sign && has_lane(flags, bytes - 1)) shadow.unset |= ~low_bits(8 * bytes);
  return shadow;
}

Finding unset_finding(const Warp& warp, const Instruction& use, uint32_t lane, const Shadow& value,
                      std::string_view effect) {
  const Instruction& origin = *value.unset_from;
  const bool shuffled = origin.flow == Flow::Exchanges;
  const GlobalMemory::Entry* first =
      value.unset_in == 0 ? nullptr : warp.launch->machine.memory.find(value.unset_in);
  const ptx::Space space = first != nullptr ? ptx::Space::Global : origin.memory.space;
  const std::string_view source = shuffled ? "a value shuffled from a lane that took no part"
                                  : space == ptx::Space::Shared ? "shared memory that nothing wrote"
                                  : space == ptx::Space::Local  ? "local memory that nothing wrote"
                                  : space == ptx::Space::Global ? "global memory that nothing wrote"
                                                                : "memory that nothing wrote";
  Finding finding{
      .kind = shuffled ? FindingKind::SyncMisuse : FindingKind::UninitializedRead,
      .message = fmt::format("{} {}", source, effect),
      .sites = {site_of(shuffled ? "shuffle" : "read", warp, lane, origin), site_of("use", warp, lane, use)}};
  if (first != nullptr) {
    finding.message += fmt::format("; the bytes came from {}", describe(first->allocation));
    add_allocation_sites(first->allocation, finding);
  }
  note_if_hoisted(origin, finding);
  return finding;
}

void defer_report(const Access& access, uint32_t lane, const Shadow& value) {
  const Launch& launch = *access.warp.launch;
  const Place place = place_of(*value.unset_from, access.instruction, access.warp.frame);
  if (!launch.machine.reporter.may_defer(launch, place, *value.unset_from)) return;
  launch.machine.reporter.defer(launch, place, *value.unset_from,
                                unset_finding(access.warp, access.instruction, lane, value, kStoredEffect));
}

/// Gives the bits of a word that are still unset after an `atomicAnd` or `atomicOr` with a known operand.
uint64_t fill_bits(const Access& access, uint32_t lane, uint64_t unset) {
  const Instruction& in = access.instruction;
  const uint64_t given = access.warp.value(in.inputs[1], lane);
  auto& words = access.page->undecided_bits;
  if (words == nullptr) words = std::make_unique<std::unordered_map<uint32_t, uint64_t>>();
  uint64_t& undecided = words->try_emplace(access.offsets[lane], unset).first->second;
  undecided &= unset & (static_cast<AtomicMode>(in.mode) == AtomicMode::And ? given : ~given);
  if (undecided != 0) return undecided;
  words->erase(access.offsets[lane]);
  return 0;
}

void store_shadow(const Access& access, uint32_t lane, uint32_t offset, uint32_t bytes,
                  const Shadow& shadow) {
  Page& page = *access.page;
  MemoryMeter& meter = access.warp.launch->machine.memory.meter();
  if (is_poison(*access.warp.launch, shadow)) {
    note_stored_poison(access);
  } else if (shadow.derived && access.space == ptx::Space::Global) {
    // Within device memory the value may never be used, but it has reached the host once it is in the host's.
    const bool is_final = page.always_set || shadow.unset_from->flow == Flow::Exchanges;
    is_final ? report_unset(access.warp, access.instruction, lane, shadow, kStoredEffect)
             : defer_report(access, lane, shadow);
    if (is_final && page.unset) page.unset.put(offset, bytes, 0);
    if (is_final) return;
  }
  if (page.always_set) {
    if (page.unset) page.unset.put(offset, bytes, 0);
    return;
  }
  if (!page.unset) page.unset.create(meter, page.end, false);
  if (shadow.derived && !page.derived) page.derived.create(meter, page.end, false);
  // An argument or result keeps its origin too: passing it on is not the read to blame.
  if (shadow.derived || access.use.in_frame) page.derived_from = shadow.unset_from;
  const uint32_t flags = unset_bytes_of(shadow) & low_bits(bytes);
  page.unset.put(offset, bytes, flags);
  if (flags != 0) page.brought_from = shadow.unset_in;
  if (shadow.unset_in != 0 && !page.brought && access.space != ptx::Space::Local)
    page.brought.create(meter, page.end, false);
  if (page.brought) page.brought.put(offset, bytes, flags);
  if (page.derived) page.derived.put(offset, bytes, shadow.derived ? flags : 0);
}

void update_part(const Access& access, uint32_t lane, uint32_t part, uint32_t parts, bool has_stored) {
  const Instruction& in = access.instruction;
  ShadowFile& shadows = access.warp.frame->shadow;
  const auto mode = static_cast<AtomicMode>(in.mode);
  const bool replaces = mode == AtomicMode::Replaces;
  const uint32_t bytes = access.use.bytes / parts;
  const uint32_t offset = access.offsets[lane] + part * bytes;
  const Shadow old = shadow_of_memory(access, offset, bytes);
  const Shadow given = shadows.get(in.inputs[in.input_count - parts + part], lane);
  if (in.result_count != 0) shadows.set(in.results[part], lane, old);
  Shadow updated = replaces || old.unset == 0 ? given : old;
  if (!replaces && updated.unset != 0) {
    updated.unset = mode >= AtomicMode::And && given.unset == 0 && !access.page->always_set
                        ? fill_bits(access, lane, old.unset)
                        : ~uint64_t{0};
    updated.derived = updated.unset != 0;
  }
  if (has_stored && (old.unset | updated.unset) != 0) store_shadow(access, lane, offset, bytes, updated);
}

}  // namespace

void load_unset_bytes(const Access& access, std::span<const Operand> values) {
  if (!is_checked(access)) return;
  for (uint32_t element = 0; element < values.size(); ++element) {
    const Operand& value = values[element];
    const uint64_t term = access.warp.launch->records.terms.next();
    for (const uint32_t lane : each_lane(access.lanes)) {
      Shadow shadow = shadow_of_memory(access, access.offsets[lane] + element * value.bytes, value.bytes);
      shadow.terms = term;
      access.warp.frame->shadow.set(value, lane, shadow);
    }
  }
}

void load_unset_channel(const Access& access, const Operand& result, uint32_t offset, uint32_t bytes,
                        bool is_converted) {
  if (!is_checked(access)) return;
  for (const uint32_t lane : each_lane(access.lanes)) {
    Shadow shadow = shadow_of_memory(access, access.offsets[lane] + offset, bytes);
    if (shadow.unset == 0) continue;
    if (is_converted) shadow.unset = ~uint64_t{0};
    shadow.derived |= is_converted;
    access.warp.frame->shadow.set(result, lane, shadow);
  }
}

void store_unset_bytes(const Access& access, std::span<const Operand> values) {
  const ShadowFile& shadows = access.warp.frame->shadow;
  for (uint32_t element = 0; element < values.size(); ++element) {
    const Operand& value = values[element];
    for (const uint32_t lane : each_lane(shadows.marked(value) & access.lanes)) {
      const Shadow shadow = shadows.get(value, lane);
      if (shadow.unset != 0)
        store_shadow(access, lane, access.offsets[lane] + element * value.bytes, value.bytes, shadow);
    }
  }
}

void update_unset_bytes(const Access& access, LaneMask stored) {
  const Instruction& in = access.instruction;
  ShadowFile& shadows = access.warp.frame->shadow;
  for (const Operand& result : in.all_results()) {
    if (!is_checked(access)) shadows.clear(result, access.lanes);
  }
  if (!is_checked(access)) return;
  // An operand of 128 bits comes as two halves.
  const uint32_t parts = access.use.bytes > sizeof(uint64_t) ? 2 : 1;
  for (const uint32_t lane : each_lane(access.lanes)) {
    for (uint32_t part = 0; part < parts; ++part)
      update_part(access, lane, part, parts, has_lane(stored, lane));
  }
}

void mark_as_poison(Warp& warp, const Operand& result, LaneMask lanes) {
  warp.frame->shadow.set_lanes(result, lanes,
                               {.unset = ~uint64_t{0}, .unset_from = &kDroppedLoad, .derived = true});
}

Shadow unset_state_of(const Access& access, uint32_t offset, uint32_t bytes) {
  return is_checked(access) ? shadow_of_memory(access, offset, bytes) : Shadow{};
}

void copy_unset_bytes(const Access& source, uint32_t from, const Access& destination, uint32_t to,
                      uint32_t bytes, bool combines) {
  constexpr uint32_t kWordBytes = 4;
  for (uint32_t done = 0; done < bytes; done += kWordBytes) {
    const uint32_t size = std::min(kWordBytes, bytes - done);
    Shadow shadow = unset_state_of(source, from + done, size);
    if (combines && shadow.unset == 0) shadow = unset_state_of(destination, to + done, size);
    shadow.derived |= combines;
    if (shadow.unset != 0) {
      store_shadow(destination, first_lane(destination.lanes), to + done, size, shadow);
    } else {
      destination.page->unset.assign(to + done, size, false);
    }
  }
}

void copy_poison(const Access& destination, uint32_t lane) {
  note_stored_poison(destination);
  if (destination.page->always_set) return;
  destination.page->mark_as_poison(destination.warp.launch->machine.memory.meter(), destination.offsets[lane],
                                   destination.use.bytes);
}

void report_unset(const Warp& warp, const Instruction& use, uint32_t lane, const Shadow& value,
                  std::string_view effect) {
  Launch& launch = *warp.launch;
  if (is_poison(launch, value)) {
    if (launch.machine.has_left_out_blocks) throw LaunchStopped{};
    launch.poison = Poison::Escaped;
    launch.steered_by_poison = &use;
    return;
  }
  const Instruction& origin = *value.unset_from;
  const bool shuffled = origin.flow == Flow::Exchanges;
  const FindingKind kind = shuffled ? FindingKind::SyncMisuse : FindingKind::UninitializedRead;
  Reporter& reporter = launch.machine.reporter;
  const Place place = place_of(origin, use, warp.frame);
  // Some kernels of CUB and Thrust branch on unset slots, and discard the outcome.
  const bool branches_on_shared = origin.memory.space == ptx::Space::Shared && use.memory.bytes == 0;
  if (branches_on_shared && launch.kernel.is_toolkits && !place.with(place_of(use, warp.frame)).is_users &&
      reporter.tolerate(launch, "toolkit-unset-branch", kind, place, origin))
    return;
  if (reporter.is_new(launch, kind, place))
    reporter.report(launch, unset_finding(warp, use, lane, value, effect));
}

}  // namespace warpfuzz::checks
