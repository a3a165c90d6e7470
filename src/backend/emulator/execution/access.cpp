#include "backend/emulator/execution/access.hpp"

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/coalesced_access.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/vectorised.hpp"

namespace warpfuzz::emulator {
namespace {

using ptx::Space;

constexpr size_t kMaxStringBytes = 1 << 20;

bool has_short_addresses(Space space) { return space == Space::Shared || space == Space::Local; }
uint64_t window_for(Space space) { return space == Space::Shared ? kSharedWindow : kLocalWindow; }

template <class Base>
void compute_addresses(Access& access, const Base* __restrict bases, uint64_t offset) {
  if (has_short_addresses(access.use.space)) {
    access.high.fill(window_middle(window_for(access.use.space)) >> 32);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      access.low[lane] = static_cast<uint32_t>(bases[lane]) + static_cast<uint32_t>(offset);
    }
    return;
  }
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const uint64_t address = bases[lane] + offset;
    access.low[lane] = static_cast<uint32_t>(address);
    access.high[lane] = static_cast<uint32_t>(address >> 32);
  }
}

void address_from_operand(Access& access) {
  const Instruction& in = access.instruction;
  const Warp& warp = access.warp;
  const uint64_t offset =
      in.immediate +
      (in.memory.in_frame ? local_address(LocalObjects::kWholeStack, warp.frame->stack_base) : 0);
  if (in.inputs[0].is_wide()) return compute_addresses(access, warp.values<uint64_t>(in.inputs[0]), offset);
  compute_addresses(access, warp.values<uint32_t>(in.inputs[0]), offset);
}

MemoryObject* object_for(Access& access, uint64_t address) {
  const uint64_t window = window_of(address);
  if (window == kParameterWindow) {
    access.space = Space::Param;
    return access.warp.launch->parameter(parameter_at(address));
  }
  access.space = window == kSharedWindow ? Space::Shared : Space::Global;
  return shared_or_global_object(access.warp, access.use, address);
}

/// Takes the lanes that use the same local object as `lead`, and returns those that miss it.
LaneMask take_local_lanes(Access& access, uint32_t lead) {
  Warp& warp = access.warp;
  const uint32_t object = access.low[lead] >> kLocalObjectShift;
  StackRange range = warp.launch->local_objects.range_of(object);
  range.end = std::min(range.end, warp.frame->stack_base + warp.frame->function->stack_bytes);
  if (access.high[lead] != window_middle(kLocalWindow) >> 32 || access.use.space == Space::Global ||
      access.use.is_atomic)
    range = {};
  access.space = Space::Local;
  access.page = &warp.stacks.page();
  access.contiguous = false;
  access.lanes = access.remaining & lanes_where([&](uint32_t lane) {
                   return ((access.high[lane] ^ access.high[lead]) |
                           (access.low[lane] >> kLocalObjectShift ^ object)) == 0;
                 });
  const auto begin = static_cast<int32_t>(range.begin);
  const int32_t last = static_cast<int32_t>(range.end) - (access.use.bytes - access.use.spare_bytes);
  return lanes_where([&](uint32_t lane) {
    const auto offset = static_cast<int32_t>(access.low[lane] - local_address(object, 0));
    access.offsets[lane] = warp.stacks.position(lane, offset);
    return (offset < begin) | (offset > last);
  });
}

/// Takes the lanes that use the same page as `lead`, and returns those that miss its object.
LaneMask take_page_lanes(Access& access, uint32_t lead) {
  const uint64_t address = access.address(lead);
  MemoryObject* object = object_for(access, address);
  if (object == nullptr || !object->contains(address, 1)) return access.lanes = kLaneBit[lead];
  const Page& page = *(access.page = &object->page_at(address));
  const uint32_t high = access.high[lead];
  const auto page_low = static_cast<uint32_t>(page.address);
  access.lanes = access.remaining & lanes_where([&](uint32_t lane) {
                   access.offsets[lane] = access.low[lane] - page_low;
                   return ((access.high[lane] ^ high) | access.offsets[lane] >> kPageShift) == 0;
                 });
  const uint32_t size = access.use.bytes;
  const uint32_t start = access.offsets[lead] - lead * size;
  const LaneMask in_step =
      lanes_where([&](uint32_t lane) { return access.offsets[lane] == start + lane * size; });
  const LaneMask run = access.lanes >> lead;
  access.contiguous = (access.lanes & ~in_step) == 0 && (run & (run + 1)) == 0;
  const uint64_t page_start = address - address % kPageBytes;
  const auto begin = static_cast<int32_t>(std::max(object->base(), page_start) - page_start);
  const uint64_t end = std::min<uint64_t>(object->base() + object->size() - page_start, kPageBytes);
  const auto last = static_cast<int32_t>(end - (size - access.use.spare_bytes));
  return lanes_where([&](uint32_t lane) {
    const auto offset = static_cast<int32_t>(access.offsets[lane]);
    return (offset < begin) | (offset > last);
  });
}

/// Returns the lanes at fault.
LaneMask take_lanes(Access& access) {
  const uint32_t lead = first_lane(access.remaining);
  const bool is_local = window_of(access.address(lead)) == kLocalWindow;
  const LaneMask outside = is_local ? take_local_lanes(access, lead) : take_page_lanes(access, lead);
  const uint32_t alignment_bits = access.use.bytes - 1;
  const LaneMask misaligned =
      lanes_where([&](uint32_t lane) { return (access.low[lane] & alignment_bits) != 0; });
  return access.lanes & (outside | misaligned);
}

/// The other lanes of their page stay among those that remain.
void divert_to_poison(Access& access, LaneMask lanes) {
  constexpr uint32_t kBytes = kWarpSize * kWidestAccess;
  MemoryMeter& meter = access.warp.launch->machine.memory.meter();
  std::unique_ptr<Page>& page = access.warp.launch->poison_page;
  if (page == nullptr) {
    page = std::make_unique<Page>(Page{.end = kBytes, .storage = {meter, kBytes}});
    page->data = page->storage.data();
  }
  page->forget(meter, 0, kBytes);
  hooks::on_access_dropped(meter, *page);
  access.page = page.get();
  access.space = Space::Param;
  access.lanes = lanes;
  access.contiguous = false;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) access.offsets[lane] = lane * kWidestAccess;
}

/// Lanes that are scattered over a large object would miss the processor's caches one after another. This
/// lets the misses overlap.
void prefetch_remaining_lanes(const Access& access) {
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
    __builtin_prefetch(&pages[lane]->history);
    __builtin_prefetch(&pages[lane]->history.others[1]);
  }
  for (const uint32_t lane : each_lane(found)) {
    const AccessHistory& history = pages[lane]->history;
    const uint32_t offset = access.low[lane] % kPageBytes;
    __builtin_prefetch(pages[lane]->data + offset);
    for (const MeteredArray<uint64_t>* cells :
         {&history.last_write, &history.others[0], &history.others[1]}) {
      if (*cells) __builtin_prefetch(&(*cells)[offset >> history.shift]);
    }
  }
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

}  // namespace

Access::Access(Warp& by, const Instruction& in, LaneMask all_lanes)
    : warp(by), instruction(in), use(in.memory), remaining(all_lanes) {
  static const auto kAddress = vectorised<address_from_operand>();
  kAddress(*this);
}

Access::Access(Warp& by, const Instruction& in, const MemoryUse& how, const Lanes<uint64_t>& addresses,
               LaneMask all_lanes)
    : warp(by), instruction(in), use(how), remaining(all_lanes) {
  use.space = Space::Generic;
  compute_addresses(*this, addresses.data(), 0);
}

bool Access::next() {
  if (remaining == 0) return false;
  const bool is_first = page == nullptr;
  static const auto kTakeLanes = vectorised<take_lanes>();
  if (const LaneMask faulting = kTakeLanes(*this)) [[unlikely]] {
    if (const LaneMask dropped = hooks::on_bad_addresses(*this, faulting)) divert_to_poison(*this, dropped);
  }
  if (use.strong && use.writes && !use.polls && space == Space::Global)
    warp.launch->note_signal(*page, instruction);
  remaining &= ~lanes;
  if (is_first && remaining != 0 && std::has_single_bit(lanes) && space == Space::Global)
    prefetch_remaining_lanes(*this);
  return true;
}

bool Access::was_dropped() const { return page == warp.launch->poison_page.get(); }

uint64_t generic_address_of(const Warp& warp, const Operand& base, uint64_t offset, Space space,
                            uint32_t lane) {
  const uint64_t address = warp.value(base, lane) + offset;
  return has_short_addresses(space) ? generic_address(window_for(space), static_cast<uint32_t>(address))
                                    : address;
}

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
  if (access.use.strong) note_poll(access);
  hooks::on_load(access, values);
}

void finish_store(Access& access, std::span<const Operand> values, LaneMask changed) {
  if (changed != 0 && access.is_visible_to_others()) ++access.warp.launch->changes;
  hooks::on_store(access, values, changed);
}

void finish_atomic(Access& access, LaneMask stored, LaneMask changed) {
  if (changed != 0 && access.is_visible_to_others()) ++access.warp.launch->changes;
  if (access.use.reads) note_poll(access);
  hooks::on_atomic(access, stored, changed);
}

}  // namespace warpfuzz::emulator
