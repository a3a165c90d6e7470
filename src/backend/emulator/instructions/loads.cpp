#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/runs.hpp"
#include "backend/emulator/instructions/lanewise.hpp"
#include "backend/emulator/instructions/transfers.hpp"

namespace warpfuzz::emulator {
namespace {

constexpr uint32_t kLanesAtOnce = 8;

template <class T, size_t Count>
using Registers = std::array<Stored<T>*, Count>;

template <class T, size_t Count>
Registers<T, Count> registers_of(const Warp& warp, const Instruction& in) {
  Registers<T, Count> registers;
  for (size_t element = 0; element < Count; ++element)
    registers[element] = warp.values<T>(in.results[element]);
  return registers;
}

template <class T, size_t Count>
void read_lane(const Registers<T, Count>& to, uint32_t lane, const std::byte* from) {
  for (size_t element = 0; element < Count; ++element)
    to[element][lane] = to_stored(reinterpret_cast<const T*>(from)[element]);
}

/// Reads a group of lanes, whose vectors lie at `source(0)`, `source(1)` and so on. Each register gets them
/// in one piece, since the processor would have to wait for narrower stores before it could load them again.
template <class T, size_t Count, class Source>
void read_group(const Registers<T, Count>& to, uint32_t first, Source source) {
  constexpr uint32_t kInPiece = 32 / sizeof(Stored<T>);
  using Piece [[gnu::vector_size(32), gnu::aligned(1), gnu::may_alias]] = Stored<T>;
  for (uint32_t start = 0; start < kLanesAtOnce; start += kInPiece) {
    for (size_t element = 0; element < Count; ++element) {
      [&]<size_t... Lane>(std::index_sequence<Lane...>) {
        *reinterpret_cast<Piece*>(to[element] + first + start) =
            Piece{to_stored(reinterpret_cast<const T*>(source(start + Lane))[element])...};
      }(std::make_index_sequence<kInPiece>());
    }
  }
}

template <class T, size_t Count>
void read_run(const Registers<T, Count>& to, const std::byte* from, const Run& run) {
  const uint32_t end = run.first_lane + run.lane_count;
  uint32_t lane = run.first_lane;
  const auto read_groups = [&](size_t step) {
#pragma GCC unroll 4
    for (; lane + kLanesAtOnce <= end; lane += kLanesAtOnce, from += kLanesAtOnce * step)
      read_group<T, Count>(to, lane, [&](size_t index) { return from + index * step; });
  };
  constexpr size_t kBytes = sizeof(T) * Count;
  run.step == kBytes ? read_groups(kBytes) : run.step == 0 ? read_groups(0) : read_groups(run.step);
#pragma GCC unroll 1
  for (; lane < end; ++lane, from += run.step) read_lane<T, Count>(to, lane, from);
}

template <class T, size_t Count>
void read_page(const Registers<T, Count>& to, const Access& access) {
  const std::byte* const data = access.page->data;
  if (access.lanes != kAllLanes) {
    for (const uint32_t lane : each_lane(access.lanes))
      read_lane<T, Count>(to, lane, data + access.offsets[lane]);
    return;
  }
  for (uint32_t lane = 0; lane < kWarpSize; lane += kLanesAtOnce)
    read_group<T, Count>(to, lane, [&](size_t index) { return data + access.offsets[lane + index]; });
}

/// Where few lanes share a page, finding those that do costs more than taking each alone. This takes the
/// remaining lanes that load from the same allocation as the current ones, if they need no closer look.
template <class T, size_t Count>
void read_scattered(const Registers<T, Count>& to, Access& access) {
  constexpr uint32_t kBytes = sizeof(T) * Count;
  Launch& launch = *access.warp.launch;
  const GlobalMemory::Entry* entry = launch.machine.memory.find(access.lead_address);
  if (!access.has_wide_bases || (entry->allocation.origin.access & launch.access) == 0) return;
  const MemoryObject& object = *entry->contents;
  const uint32_t site = access.warp.site_of(access.instruction);
  const auto* const bases = static_cast<const uint64_t*>(access.bases);
  const uint64_t displacement = access.displacement;
  LaneMask left = 0;
  for (const uint32_t lane : each_lane(access.remaining)) {
    const uint64_t address = bases[lane] + displacement;
    const uint32_t offset = address % kPageBytes;
    Page* page =
        offset % kBytes == 0 && object.contains(address, kBytes) ? object.existing_page(address) : nullptr;
    if (page != nullptr && hooks::on_lone_load(launch, *page, {offset, offset + kBytes}, site)) {
      read_lane<T, Count>(to, lane, page->data + offset);
    } else {
      left |= kLaneBit[lane];
    }
  }
  access.remaining = left;
}

template <class T, size_t Count>
void load_by_pages(Access& access) {
  constexpr uint32_t kFewLanes = 4;
  const Instruction& in = access.instruction;
  const Registers<T, Count> to = registers_of<T, Count>(access.warp, in);
  for (bool is_first = true; access.next(); is_first = false) {
    read_page<T, Count>(to, access);
    finish_load(access, in.all_results());
    const bool seems_scattered = is_first && access.remaining != 0 && lane_count(access.lanes) < kFewLanes;
    if (seems_scattered && access.space == ptx::Space::Global && hooks::allows_short_cuts(access.warp, in))
      read_scattered<T, Count>(to, access);
  }
}

template <class T, size_t Count>
[[gnu::noinline]] void load_the_rest(Warp& warp, const Instruction& in, LaneMask lanes) {
  static const auto kByPages = vectorised<load_by_pages<T, Count>>();
  Access access(warp, in, lanes);
  kByPages(access);
}

/// The next warps mostly go on from a run, but with so much work between them that the processor does not
/// fetch ahead by itself. Past the page's end this is a guess, and a wrong one does no harm.
void prefetch_what_follows(const std::byte* data) {
  constexpr uintptr_t kAhead = 512;
  constexpr uintptr_t kCacheLine = 64;
  const uintptr_t next = reinterpret_cast<uintptr_t>(data) + kAhead;
  __builtin_prefetch(reinterpret_cast<const void*>(next));
  __builtin_prefetch(reinterpret_cast<const void*>(next + kCacheLine));
}

template <class T, size_t Count>
void load(Warp& warp, const Instruction& in, LaneMask lanes) {
  const bool is_plain = hooks::allows_short_cuts(warp, in);
  lanes = take_runs<sizeof(T) * Count>(warp, in, lanes, is_plain, [&](Page& page, const Run& run) {
    if (!hooks::on_run_of_loads(warp, in, page, run)) return false;
    prefetch_what_follows(page.data + run.hull.begin);
    read_run<T, Count>(registers_of<T, Count>(warp, in), page.data + run.hull.begin, run);
    return true;
  });
  if (lanes != 0) load_the_rest<T, Count>(warp, in, lanes);
}

/// Vectors of narrow elements are rare.
template <class T, size_t Count>
Handler loader() {
  if constexpr (Count == 1 || sizeof(T) >= 4) {
    return vectorised<load<T, Count>>();
  } else {
    return load_the_rest<T, Count>;
  }
}

}  // namespace

Handler load_handler(ptx::Type type, size_t elements) {
  return for_element(type, ptx::is_signed(type), [&]<class T>() {
    return for_count<T>(elements, []<size_t Count>() { return loader<T, Count>(); });
  });
}

void load_registers(Access& access) {
  static const std::array kBySize = {
      vectorised<load_by_pages<uint8_t, 1>>(), vectorised<load_by_pages<uint16_t, 1>>(),
      vectorised<load_by_pages<uint32_t, 1>>(), vectorised<load_by_pages<uint64_t, 1>>(),
      vectorised<load_by_pages<uint32_t, 4>>()};
  kBySize.at(std::countr_zero(access.bytes))(access);
}

}  // namespace warpfuzz::emulator
