#include "backend/emulator/execution/repeats.hpp"

#include <algorithm>
#include <tuple>

#include "backend/emulator/checks/hooks.hpp"

namespace warpfuzz::emulator {
namespace {

constexpr size_t kMostLaunches = 64;
/// A footprint of more ranges would take much memory, which the cap does not count.
constexpr size_t kMostRanges = 1 << 14;

auto settings_of(const LaunchRequest& request) {
  const auto& [grid, block, shared_bytes] = request.shape;
  return std::tuple(request.kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes,
                    request.max_resident_blocks, request.cooperative, request.wants_footprint,
                    request.masks_stores, request.checked, request.device, request.access, request.cluster,
                    request.is_dependent);
}

}  // namespace

/// Any other schedule differs from launch to launch, and a fuzzer and the log of stores count each one.
bool Repeats::are_allowed() const {
  return machine_.settings.schedule_seed == 0 && machine_.options.coverage == nullptr &&
         !machine_.settings.is_described;
}

bool Repeats::still_holds(const Known& known) const {
  return known.frees == machine_.memory.frees() &&
         std::ranges::all_of(known.allocations, [&](const Used& used) {
           const GlobalMemory::Entry& entry = *machine_.memory.find(used.base);
           return entry.contents->version() == used.version && entry.allocation.origin.access == used.access;
         });
}

const OperationResult* Repeats::find(const LaunchRequest& request) const {
  const auto found = std::ranges::find_if(launches_, [&](const Known& known) {
    return settings_of(known.request) == settings_of(request) &&
           std::ranges::equal(known.parameters, request.parameters);
  });
  return found != launches_.end() && still_holds(*found) ? &found->result : nullptr;
}

void Repeats::note(Launch& launch, const LaunchRequest* request, const OperationResult& result) {
  // The pages of a suspended launch no longer say which of them it wrote.
  if (result.status != LaunchStatus::Completed) return forget();
  const std::span<Page* const> pages = hooks::touched_pages(launch);
  if (launch.had_effect) {
    for (const Page* page : launches_.empty() ? pages.first(0) : pages) {
      MemoryObject* object =
          hooks::was_written(*page) ? machine_.memory.object_holding(page->address, 1) : nullptr;
      if (object != nullptr) object->note_change();
    }
    return;
  }
  // The host may change its own memory at any time.
  if (request == nullptr || !are_allowed() || result.poison != Poison::None ||
      result.footprint.size() > kMostRanges || std::ranges::any_of(pages, &Page::always_set))
    return;
  Known known{*request,
              {request->parameters.begin(), request->parameters.end()},
              machine_.memory.frees(),
              {},
              result};
  known.request.parameters = {};
  known.result.is_repeat = true;
  for (const Page* page : pages) {
    const GlobalMemory::Entry& entry = *machine_.memory.find(page->address);
    if (known.allocations.empty() || known.allocations.back().base != entry.allocation.base)
      known.allocations.push_back(
          {entry.allocation.base, entry.contents->version(), entry.allocation.origin.access});
  }
  if (launches_.size() == kMostLaunches) launches_.pop_back();
  launches_.push_front(std::move(known));
}

}  // namespace warpfuzz::emulator
