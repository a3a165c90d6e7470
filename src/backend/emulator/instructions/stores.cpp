#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/runs.hpp"
#include "backend/emulator/instructions/lanewise.hpp"
#include "backend/emulator/instructions/transfers.hpp"

namespace warpfuzz::emulator {
namespace {

template <class T, size_t Count>
using Elements = std::array<const Stored<T>*, Count>;

template <class T, size_t Count>
Elements<T, Count> elements_of(const Warp& warp, const Instruction& in) {
  Elements<T, Count> elements;
  for (size_t element = 0; element < Count; ++element)
    elements[element] = warp.values<T>(in.inputs[1 + element]);
  return elements;
}

/// Gives the bits of memory that this has changed in any element.
template <class T, size_t Count>
T write_lane(std::byte* to, const Elements<T, Count>& from, uint32_t lane) {
  T differences = 0;
  for (size_t element = 0; element < Count; ++element) {
    const auto value = static_cast<T>(from[element][lane]);
    differences |= std::exchange(reinterpret_cast<T*>(to)[element], value) ^ value;
  }
  return differences;
}

/// It says whether that changed memory.
template <class T, size_t Count>
bool write_run(std::byte* to, const Elements<T, Count>& from, const Run& run) {
  constexpr uint32_t kBytes = sizeof(T) * Count;
  constexpr uint32_t kLanesAtOnce = std::max<uint32_t>(8, 32 / kBytes);
  const uint32_t end = run.first_lane + run.lane_count;
  uint32_t lane = run.first_lane;
  using Piece [[gnu::vector_size(32), gnu::aligned(1), gnu::may_alias]] = uint64_t;
  Piece in_groups{};
  const uint32_t end_of_groups = run.step == kBytes ? end : 0;
#pragma GCC unroll 4
  for (; lane + kLanesAtOnce <= end_of_groups; lane += kLanesAtOnce, to += size_t{kLanesAtOnce} * kBytes) {
    constexpr size_t kInPiece = sizeof(Piece) / sizeof(T);
    for (size_t piece = 0; piece < size_t{kLanesAtOnce} * kBytes / sizeof(Piece); ++piece) {
      using Values [[gnu::vector_size(32)]] = T;
      [&]<size_t... Index>(std::index_sequence<Index...>) {
        const size_t first = lane + piece * kInPiece / Count;
        const Values values = {static_cast<T>(from[Index % Count][first + Index / Count])...};
        in_groups |= reinterpret_cast<Piece*>(to)[piece] ^ reinterpret_cast<Piece>(values);
        reinterpret_cast<Piece*>(to)[piece] = reinterpret_cast<Piece>(values);
      }(std::make_index_sequence<kInPiece>());
    }
  }
  uint64_t differences = in_groups[0] | in_groups[1] | in_groups[2] | in_groups[3];
#pragma GCC unroll 1
  for (; lane < end; ++lane, to += run.step) differences |= write_lane<T, Count>(to, from, lane);
  return differences != 0;
}

template <class T, size_t Count>
void store_by_pages(Access& access) {
  const Elements<T, Count> from = elements_of<T, Count>(access.warp, access.instruction);
  while (access.next()) {
    std::byte* const data = access.page->data;
    LaneMask changed = 0;
    for (const uint32_t lane : each_lane(access.lanes))
      changed |= LaneMask{write_lane<T, Count>(data + access.offsets[lane], from, lane) != 0} << lane;
    finish_store(access, access.instruction.all_inputs().subspan(1, Count), changed);
  }
}

template <class T, size_t Count>
[[gnu::noinline]] void store_the_rest(Warp& warp, const Instruction& in, LaneMask lanes) {
  static const auto kByPages = vectorised<store_by_pages<T, Count>>();
  Access access(warp, in, lanes);
  kByPages(access);
}

template <class T, size_t Count>
void store(Warp& warp, const Instruction& in, LaneMask lanes) {
  const bool is_plain =
      hooks::allows_short_cuts(warp, in) && !warp.frame->shadow.any_marked({in.inputs + 1, Count}, lanes);
  lanes = take_runs<sizeof(T) * Count>(warp, in, lanes, is_plain, [&](Page& page, const Run& run) {
    if (!hooks::on_run_of_stores(warp, in, page, run)) return false;
    const bool changes =
        write_run<T, Count>(page.data + run.hull.begin, elements_of<T, Count>(warp, in), run);
    Launch& launch = *warp.launch;
    launch.changes += changes ? 1 : 0;
    if (!launch.had_effect && window_of(page.address) != kSharedWindow)
      launch.had_effect = changes || page.unset.any(run);
    if (page.unset) page.unset.clear(run);
    return true;
  });
  if (lanes != 0) store_the_rest<T, Count>(warp, in, lanes);
}

/// Vectors of narrow elements are rare.
template <class T, size_t Count>
Handler storer() {
  if constexpr (Count == 1 || sizeof(T) >= 4) {
    return vectorised<store<T, Count>>();
  } else {
    return store_the_rest<T, Count>;
  }
}

}  // namespace

Handler store_handler(ptx::Type type, size_t elements) {
  return for_element(type, false, [&]<class T>() {
    return for_count<T>(elements, []<size_t Count>() { return storer<std::make_unsigned_t<T>, Count>(); });
  });
}

void store_registers(Access& access) {
  static const std::array kBySize = {
      vectorised<store_by_pages<uint8_t, 1>>(), vectorised<store_by_pages<uint16_t, 1>>(),
      vectorised<store_by_pages<uint32_t, 1>>(), vectorised<store_by_pages<uint64_t, 1>>(),
      vectorised<store_by_pages<uint32_t, 4>>()};
  kBySize.at(std::countr_zero(access.bytes))(access);
}

}  // namespace warpfuzz::emulator
