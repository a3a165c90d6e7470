#include "backend/emulator/checks/cells.hpp"
#include "backend/emulator/checks/data_race.hpp"
#include "backend/emulator/execution/launch.hpp"

/// The race detector's part in the asynchronous proxy, whose accesses a page keeps as sets of chunks.
namespace warpfuzz::checks {

using namespace emulator;

namespace {

/// Every block of a product reads some pages of global memory. The first and the latest readers are kept.
constexpr size_t kMostAsyncAccesses = 64;

void remove_chunks(std::vector<AsyncAccess>& accesses, const Chunks& chunks, auto is_chosen) {
  for (AsyncAccess& access : accesses) {
    if (is_chosen(access)) access.chunks.remove(chunks);
  }
  std::erase_if(accesses, [](const AsyncAccess& access) { return access.chunks.empty(); });
}

bool any_access(const AsyncAccess& /*access*/) { return true; }

}  // namespace

void RaceDetector::on_bulk_access(const Warp& warp, const Instruction& in, uint32_t lane,
                                  const MemoryUse& use, const PageChunks& part,
                                  const Completion& completion) {
  Page& page = *part.page;
  AccessHistory& history = page.records.history;
  const uint32_t flags = (use.writes ? StampWrite : 0) | (use.is_atomic ? StampStrong : 0);
  if (history.form == HistoryForm::None) open(page);
  if (window_of(page.address) != kSharedWindow) {
    const bool is_early = early_ && early_->early_lanes(warp, use, kLaneBit[lane]) != 0;
    part.for_each_run([&](ByteRange run) {
      page.records.touched[flags].add(meter_, run, warp.site_of(in));
      if (is_early) early_->add_range(page, run, flags, warp.site_of(in));
    });
  }
  if (history.form == HistoryForm::Unwatched && (!use.writes || !reports_)) return;
  if (history.form == HistoryForm::Unwatched) watch_after_all(page, warp, in, lane);
  if (history.form == HistoryForm::Logs && history.loads.hull().empty() && history.stores.hull().empty() &&
      history.atomics.hull().empty())
    history.form = HistoryForm::Asynchronous;
  if (!history.asynchronous) history.asynchronous = std::make_unique<AsyncHistory>();
  auto& [reads, writes] = *history.asynchronous;

  const Stamp own = stamp_of(warp, in, lane, flags | StampInFlight);
  // A write takes its chunks from all earlier reads. So what this agent is still seen to have read needs no
  // judging.
  const auto is_own = [&](const AsyncAccess& other) {
    return format_.distance(other.stamp, own) == 0 && other.completion.key == completion.key &&
           other.completion.lane == completion.lane && other.width <= part.width;
  };
  PageChunks fresh = part;
  for (const AsyncAccess& read : reads) {
    if (!use.writes && is_own(read) && read.width == part.width) fresh.chunks.remove(read.chunks);
  }
  const auto judge = [&](const std::vector<AsyncAccess>& others) {
    for (const AsyncAccess& other : others) {
      const Chunks both = other.chunks.shared_with(fresh.chunks);
      if (!both.empty() && !may_overlap(other.stamp, own) &&
          launch_.records.order.lanes_knowing(other.completion, warp, kLaneBit[lane]) == 0)
        report(warp, own, other.stamp, page.address + both.first());
    }
  };
  judge(writes);
  if (use.writes) judge(reads);
  if (history.form != HistoryForm::Asynchronous) judge_against_cells(warp, lane, fresh, own);

  remove_chunks(reads, part.chunks, [&](const AsyncAccess& other) { return use.writes || is_own(other); });
  if (use.writes)
    remove_chunks(writes, part.chunks,
                  [&](const AsyncAccess& other) { return !use.is_atomic || is_own(other); });
  std::vector<AsyncAccess>& kept = use.writes ? writes : reads;
  if (kept.size() >= kMostAsyncAccesses && window_of(page.address) != kSharedWindow)
    kept.erase(kept.begin() + kMostAsyncAccesses / 2);
  kept.push_back({part.chunks, part.width, own, completion});
}

/// A thread's access must be ordered before the operation, and so must a proxy fence that the thread has put
/// after it. In global memory, and after a copy that only an mbarrier has completed, the issuer's own fence
/// will do.
void RaceDetector::judge_against_cells(const Warp& warp, uint32_t lane, const PageChunks& part, Stamp own) {
  Page& page = *part.page;
  AccessPattern narrowest;
  narrowest.lanes = kLaneBit[lane];
  narrowest.bytes = 1U << std::countr_zero(part.width);
  const Cells cells = cells_for(page, narrowest);
  const bool is_shared = window_of(page.address) == kSharedWindow;
  const bool is_by_warp =
      launch_.kernel.memory_sites[format_.site_of(own)].instruction->memory.agent == Agent::Product;
  const bool issuer_has_fenced = proxy_fences_
                                     .first_after({warp.block->ordinal, warp.index * kWarpSize + lane},
                                                  is_shared ? ProxyFences::SharedStores : ProxyFences::Global)
                                     .has_value();
  const auto conflict_with = [&](Stamp earlier) -> std::optional<Conflict> {
    const AccessTime time = format_.time_of(earlier, warp.block->ordinal);
    const uint32_t observer =
        is_by_warp && format_.distance(earlier, own) < 2 ? time.thread % kWarpSize : lane;
    if (!is_ordered(earlier, warp, observer)) return Conflict::Unordered;
    if (issuer_has_fenced && (!is_shared || (earlier & StampInFlight) != 0)) return std::nullopt;
    const std::optional<AccessTime> fence =
        proxy_fences_.first_after(time, !is_shared    ? ProxyFences::Global
                                        : time.writes ? ProxyFences::SharedStores
                                                      : ProxyFences::SharedLoads);
    if (fence && launch_.records.order.precedes(*fence, warp, observer, false)) return std::nullopt;
    return issuer_has_fenced ? Conflict::MisplacedFence : Conflict::MissingFence;
  };
  // The verdict on a stamp holds for all of its thread's accesses of that kind at that clock.
  const Stamp site_bits = format_.lane_step() - 1 - kStampFlags;
  std::array<Stamp, 128> cleared{};
  const bool replaces = (own & (StampWrite | StampStrong)) == StampWrite;
  part.chunks.for_each([&](uint32_t offset) {
    cells.for_each_stamp({offset, offset + part.width}, [&](Stamp& earlier) {
      Stamp& known = cleared[earlier / format_.lane_step() % cleared.size()];
      if (earlier != 0 && known != (earlier & ~site_bits) && (earlier & StampDoubtful) == 0 &&
          !may_overlap(earlier, own)) {
        if (const std::optional<Conflict> conflict = conflict_with(earlier)) {
          report(warp, own, earlier, page.address + offset, *conflict);
        } else {
          known = earlier & ~site_bits;
        }
      }
      if (replaces) earlier = 0;
    });
  });
}

void RaceDetector::judge_against_bulk_accesses(const Visit& visit) {
  const Access& access = visit.access;
  const AccessPattern& pattern = visit.pattern;
  const bool writes = (visit.lane_zero & StampWrite) != 0;
  Chunks chunks;
  for (const uint32_t lane : each_lane(pattern.lanes)) {
    chunks.add(pattern.offsets[lane]);
    chunks.add(pattern.offsets[lane] + pattern.bytes - 1);
  }
  const auto judge = [&](const std::vector<AsyncAccess>& others) {
    for (const AsyncAccess& other : others) {
      if (other.chunks.shared_with(chunks).empty() || may_overlap(other.stamp, visit.lane_zero)) continue;
      const LaneMask knowing = launch_.records.order.lanes_knowing(
          other.completion, access.warp, pattern.lanes, !writes && !access.use.strong);
      for (const uint32_t lane : each_lane(pattern.lanes & ~knowing)) {
        const ByteRange range = pattern.range_of(lane);
        if (range.begin % kChunkBytes >= other.width ||
            !(other.chunks.has(range.begin) || other.chunks.has(range.end - 1)))
          continue;
        if (visit.doubtful != nullptr) {
          visit.doubtful->add_rival(lane, other.stamp);
        } else {
          report(access.warp, visit.lane_zero + lane * format_.lane_step(), other.stamp,
                 access.page->address + range.begin);
        }
      }
    }
  };
  AsyncHistory& history = *access.page->records.history.asynchronous;
  judge(history.writes);
  if (!writes) return;
  judge(history.reads);
  remove_chunks(history.reads, chunks, any_access);
}

}  // namespace warpfuzz::checks
