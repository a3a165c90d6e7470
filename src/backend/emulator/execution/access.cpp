#include "backend/emulator/execution/access.hpp"

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/execution/runs.hpp"
#include "backend/emulator/instructions/lanewise.hpp"
#include "backend/emulator/vectorised.hpp"

namespace warpfuzz::emulator {
namespace {

using ptx::Space;

constexpr size_t kMaxStringBytes = 1 << 20;

/// It makes an address in a peer block the one that the peer has.
MemoryObject* object_for(Access& access, uint64_t& address) {
  const uint64_t window = window_of(address);
  if (window == kParameterWindow) {
    access.space = Space::Param;
    return access.warp.launch->parameter(parameter_at(address));
  }
  access.space = window == kSharedWindow ? Space::Shared : Space::Global;
  if (window != kSharedWindow) return shared_or_global_object(access.warp, access.use, address);
  const SharedPlace place = locate_shared(access.warp, address);
  if (place.block == nullptr || (access.use.stays_in_block && place.block != access.warp.block))
    return nullptr;
  access.owner = place.block;
  address = place.address;
  return shared_or_global_object(place.block->warps().front(), access.use, address);
}

/// Gives the remaining lanes whose addresses lie within `1 << shift` bytes from a start, and makes that
/// distance their offset. The first remaining lane lies `lead_offset` bytes from that start.
template <class Base>
LaneMask take_nearby(Access& access, uint32_t lead_offset, uint32_t shift) {
  const Base* __restrict bases = static_cast<const Base*>(access.bases);
  const Base start = bases[first_lane(access.remaining)] - lead_offset;
  Lanes<uint32_t> offsets;
  Lanes<uint32_t> beyond;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const Base distance = bases[lane] - start;
    offsets[lane] = static_cast<uint32_t>(distance);
    beyond[lane] = static_cast<uint32_t>(uint64_t{distance} >> 32);
  }
  copy_register(access.offsets.data(), offsets.data());
  return access.remaining &
         lanes_where([&](uint32_t lane) { return (beyond[lane] | offsets[lane] >> shift) == 0; });
}

LaneMask take_nearby_lanes(Access& access, uint32_t shift) {
  const auto lead_offset = static_cast<uint32_t>(access.lead_address & low_bits(shift));
  return access.has_wide_bases ? take_nearby<uint64_t>(access, lead_offset, shift)
                               : take_nearby<uint32_t>(access, lead_offset, shift);
}

/// Gives the current lanes that are misaligned, or that access anything outside `valid`.
LaneMask faulting_lanes(const Access& access, ByteRange valid) {
  const uint32_t needed = access.bytes - access.use.spare_bytes;
  const uint32_t alignment_bits = access.bytes - 1;
  if (valid.contains(access.hull) &&
      are_all_zero([&](uint32_t lane) { return access.offsets[lane] & alignment_bits; })) [[likely]] {
    return 0;
  }
  LaneMask faulting = 0;
  for (const uint32_t lane : each_lane(access.lanes)) {
    const uint32_t offset = access.offsets[lane];
    if (!valid.contains({offset, offset + needed}) || (offset & alignment_bits) != 0)
      faulting |= kLaneBit[lane];
  }
  return faulting;
}

/// Takes the lanes that use the same local object as the first, and returns those at fault.
LaneMask take_local_lanes(Access& access) {
  Warp& warp = access.warp;
  const uint64_t local = access.lead_address - window_middle(kLocalWindow);
  StackRange range = warp.launch->local_objects.range_of(local >> kLocalObjectShift);
  range.end = std::min(range.end, warp.frame->stack_base + warp.frame->function->stack_bytes);
  if (access.use.space == Space::Global || access.use.is_atomic) range = {};
  access.space = Space::Local;
  access.page = &warp.stacks.page();
  access.fit(take_nearby_lanes(access, kLocalObjectShift));
  const LaneMask faulting = faulting_lanes(access, {kStackBias + range.begin, kStackBias + range.end});
  for (uint32_t lane = 0; lane < kWarpSize; ++lane)
    access.offsets[lane] = warp.stacks.position(lane, access.offsets[lane] - kStackBias);
  access.fit(access.lanes);
  return faulting;
}

/// Takes the lanes that use the same page as the first, and returns those at fault.
LaneMask take_page_lanes(Access& access) {
  uint64_t address = access.lead_address;
  MemoryObject* object = object_for(access, address);
  if (object == nullptr || !object->contains(address, 1))
    return access.lanes = kLaneBit[first_lane(access.remaining)];
  access.page = &object->page_at(address);
  access.fit(take_nearby_lanes(access, kPageShift));
  const uint64_t page_start = address - address % kPageBytes;
  const uint64_t end = std::min<uint64_t>(object->base() + object->size() - page_start, kPageBytes);
  access.valid = {static_cast<uint32_t>(std::max(object->base(), page_start) - page_start),
                  static_cast<uint32_t>(end)};
  return faulting_lanes(access, access.valid);
}

/// Those whose fault has been accepted go to the page of poison, and the others stay among those that remain.
[[gnu::noinline]] void judge_faults(Access& access, LaneMask faulting) {
  constexpr uint32_t kBytes = kWarpSize * kWidestAccess;
  const LaneMask dropped = hooks::on_bad_addresses(access, faulting);
  if (dropped == 0) return;
  MemoryMeter& meter = access.warp.launch->machine.memory.meter();
  std::unique_ptr<Page>& page = access.warp.launch->poison_page;
  if (page == nullptr) {
    page = std::make_unique<Page>(Page{.end = kBytes, .storage = {meter, kBytes}});
    page->data = page->storage.data();
  }
  page->forget(meter, 0, kBytes);
  page->mark_as_poison(meter, 0, kBytes);
  access.page = page.get();
  access.space = Space::Param;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) access.offsets[lane] = lane * kWidestAccess;
  access.fit(dropped);
}

/// Lanes that are scattered over a large object would miss the processor's caches one after another. This
/// lets the misses overlap.
[[gnu::noinline]] void prefetch_remaining_lanes(const Access& access) {
  constexpr uint64_t kLargeBytes = 1 << 19;
  const MemoryObject* object = access.warp.launch->machine.memory.object_holding(access.page->address, 1);
  if (object == nullptr || object->size() < kLargeBytes) return;
  std::array<const Page*, kWarpSize> pages;
  LaneMask found = 0;
  for (const uint32_t lane : each_lane(access.remaining)) {
    pages[lane] =
        object->contains(access.address(lane), 1) ? object->existing_page(access.address(lane)) : nullptr;
    if (pages[lane] == nullptr) continue;
    found |= kLaneBit[lane];
    __builtin_prefetch(pages[lane]);
    hooks::prefetch_records(*pages[lane]);
  }
  for (const uint32_t lane : each_lane(found)) {
    const uint32_t offset = access.address(lane) % kPageBytes;
    __builtin_prefetch(pages[lane]->data + offset);
    hooks::prefetch_records(*pages[lane], offset);
  }
}

bool take_lanes(Access& access) {
  const bool is_first = access.page == nullptr;
  access.lead_address = access.address(first_lane(access.remaining));
  const LaneMask faulting =
      window_of(access.lead_address) == kLocalWindow ? take_local_lanes(access) : take_page_lanes(access);
  if (faulting != 0) [[unlikely]] {
    judge_faults(access, faulting);
  }
  access.remaining &= ~access.lanes;
  if (access.space == Space::Shared && access.owner != access.warp.block) hooks::on_peer_access(access);
  if (access.space != Space::Global) return true;
  if (access.use.strong && access.use.writes && !access.use.polls)
    access.warp.launch->note_signal(*access.page, access.instruction);
  if (is_first && access.remaining != 0 && std::has_single_bit(access.lanes))
    prefetch_remaining_lanes(access);
  return true;
}

void note_poll(const Access& access) {
  if (!access.is_visible_to_others()) return;
  Launch& launch = *access.warp.launch;
  access.warp.polled = access.warp.polled_since_clock = true;
  access.warp.executed_at_last_poll = access.warp.executed;
  if (access.space != Space::Global) return;
  launch.polled_global = true;
  launch.polled_words.note(access);
}

void note_changes(const Access& access, std::span<const Operand> values, LaneMask changed) {
  if (!access.is_visible_to_others()) return;
  Launch& launch = *access.warp.launch;
  launch.changes += changed != 0 ? 1 : 0;
  if (launch.had_effect || access.space != Space::Global) return;
  launch.had_effect = changed != 0 || access.page->unset.any(access) ||
                      access.warp.frame->shadow.any_marked(values, access.lanes);
}

void end_load(Access& access, std::span<const Operand> values) {
  if (access.use.strong) note_poll(access);
  hooks::on_load(access, values);
}

void end_store(Access& access, std::span<const Operand> values, LaneMask changed) {
  note_changes(access, values, changed);
  hooks::on_store(access, values, changed);
}

void end_atomic(Access& access, LaneMask stored, LaneMask changed) {
  note_changes(access, access.instruction.all_inputs().subspan(1), changed);
  if (access.use.reads) note_poll(access);
  hooks::on_atomic(access, stored, changed);
}

}  // namespace

SharedPlace locate_shared(const Warp& warp, uint64_t address) {
  const uint64_t tag = (address - window_middle(kSharedWindow)) / kRankUnit;
  if (!warp.launch->kernel.has_compact_shared || tag == 0) return {warp.block, address};
  return {tag <= warp.block->cluster.size() ? warp.block->cluster[tag - 1] : nullptr,
          address - tag * kRankUnit};
}

bool Access::take_next_page() {
  static const auto kTakeLanes = vectorised<take_lanes>();
  return kTakeLanes(*this);
}

bool Access::was_dropped() const { return page == warp.launch->poison_page.get(); }

uint64_t read_value(Warp& warp, const Instruction& in, uint32_t lane, uint64_t address, uint8_t bytes) {
  Lanes<uint64_t> addresses;
  addresses.fill(address);
  Access access(warp, in, {.bytes = bytes, .reads = true}, addresses, kLaneBit[lane]);
  access.next();
  uint64_t value = 0;
  // Poison would make a string that never ends.
  if (!access.was_dropped()) std::memcpy(&value, access.data(lane), bytes);
  return value;
}

std::string read_string(Warp& warp, const Instruction& in, uint32_t lane, uint64_t address) {
  std::string text;
  while (text.size() < kMaxStringBytes) {
    const auto character = static_cast<char>(read_value(warp, in, lane, address + text.size(), 1));
    if (character == '\0') break;
    text += character;
  }
  return text;
}

void finish_load(Access& access, std::span<const Operand> values) {
  static const auto kEndLoad = vectorised<end_load>();
  kEndLoad(access, values);
}

void finish_store(Access& access, std::span<const Operand> values, LaneMask changed) {
  static const auto kEndStore = vectorised<end_store>();
  kEndStore(access, values, changed);
}

void finish_atomic(Access& access, LaneMask stored, LaneMask changed) {
  static const auto kEndAtomic = vectorised<end_atomic>();
  kEndAtomic(access, stored, changed);
}

void finish_barrier_operation(Access& access) {
  access.use.writes ? note_changes(access, {}, access.lanes) : note_poll(access);
  hooks::on_barrier_operation(access);
}

}  // namespace warpfuzz::emulator
