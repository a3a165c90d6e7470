#include "backend/emulator/execution/left_out_blocks.hpp"

#include <map>

#include "backend/emulator/checks/hooks.hpp"

namespace warpfuzz::emulator {
namespace {

struct KnownBytes {
  Page* page;
  ByteRange range;
};

void add_stored_bytes(Page& page, std::vector<KnownBytes>& known) {
  hooks::for_each_touched_range(page, AccessKind::Write, [&](ByteRange stored) {
    for (uint32_t at = stored.begin; at < stored.end;) {
      const uint32_t first = page.unset.find(at, stored.end - at, false).value_or(stored.end);
      at = page.unset.find(first, stored.end - first).value_or(stored.end);
      if (first != at) known.push_back({&page, {first, at}});
    }
  });
}

}  // namespace

void poison_what_was_left_out(Launch& launch, bool finished) {
  launch.machine.has_left_out_blocks = true;
  std::map<uint64_t, bool> is_written;
  std::vector<KnownBytes> known;
  bool reaches_host = launch.writable.names_host_memory();
  for (Page* page : hooks::touched_pages(launch)) {
    is_written[window_of(page->address)] |= hooks::was_written(*page);
    reaches_host |= page->always_set && hooks::was_written(*page);
    if (finished && !page->always_set) add_stored_bytes(*page, known);
  }
  launch.poison = std::max(launch.poison, reaches_host ? Poison::Escaped : Poison::Stored);

  launch.machine.memory.for_each_allocation([&](GlobalMemory::Entry& entry) {
    const auto use = is_written.find(window_of(entry.allocation.base));
    const bool was_only_read = use != is_written.end() && !use->second;
    // Where the code does not tell, the other blocks are taken to leave alone what these have only read.
    const bool may_be_written =
        launch.writable.is_everything() ? !was_only_read : launch.writable.contains(entry.allocation.base);
    if (may_be_written && !entry.is_read_only) entry.contents->make_unknown();
  });
  for (const auto& [page, range] : known) page->unset.assign(range.begin, range.size(), false);
  for (Page* page : hooks::touched_pages(launch)) {
    hooks::for_each_touched_range(*page, AccessKind::AtomicWrite, [&](ByteRange range) {
      if (!page->always_set) page->mark_as_poison(launch.machine.memory.meter(), range.begin, range.size());
    });
  }
}

}  // namespace warpfuzz::emulator
