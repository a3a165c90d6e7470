#include "backend/emulator/checks/happens_before.hpp"

#include <algorithm>
#include <utility>

#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

constexpr uint32_t kMaxBlockBits = 32;

uint64_t warp_key(uint64_t block, uint32_t warp) { return key_of(Clocked::Accesses, block, warp); }
uint64_t strong_key(uint64_t block, uint32_t warp) { return key_of(Clocked::AtomicAccesses, block, warp); }
uint64_t block_key(uint64_t block) { return key_of(Clocked::Block, block); }
uint64_t loads_key(uint64_t block) { return key_of(Clocked::BlockLoads, block); }

size_t level_of(Scope scope) { return static_cast<size_t>(scope); }

Releases* releases_to(Published& published, Scope scope, const Block& block, bool adds) {
  if (scope == Scope::Device) return &published.to_device;
  const std::pair key(scope, scope == Scope::Block ? block.ordinal : block.cluster.front()->ordinal);
  return adds || published.to_part.contains(key) ? &published.to_part[key] : nullptr;
}

/// Each element of a vector is a flag of its own.
uint32_t element_bytes(const Access& access) {
  const Instruction& in = access.instruction;
  if (access.use.is_atomic) return access.use.bytes;
  return access.use.bytes / std::max<uint32_t>(access.use.writes ? in.input_count - 1 : in.result_count, 1);
}

LaneClocks for_all_lanes(uint32_t clock) {
  LaneClocks clocks;
  clocks.fill(clock);
  return clocks;
}

ThreadClocks& known_to(Warp& warp, uint32_t lane) {
  warp.block->records.warps_differ = true;
  auto& known = warp.records.clocks.known;
  if (!known) known = std::make_unique<std::array<ThreadClocks, kWarpSize>>();
  return (*known)[lane];
}

void raise_to(LaneClocks& clocks, const LaneClocks& others) {
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) clocks[lane] = std::max(clocks[lane], others[lane]);
}

/// What `lanes` together know of their own warp. It ticks the clock, so that what they do next is not
/// included.
LaneClocks pool_and_tick(WarpClocks& clocks, LaneMask lanes) {
  ++clocks.now;
  LaneClocks pooled;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane)
    pooled[lane] = has_lane(lanes, lane) ? clocks.now : clocks.settled;
  if (!clocks.between) return pooled;
  for (const uint32_t lane : each_lane(lanes)) raise_to(pooled, (*clocks.between)[lane]);
  return pooled;
}

}  // namespace

HappensBefore::HappensBefore(uint64_t blocks, bool has_clusters)
    : base_(kKeyBitsPerBlock + std::min<uint32_t>(std::bit_width(blocks - 1), kMaxBlockBits)),
      has_clusters_(has_clusters) {}

std::span<const Scope> HappensBefore::scopes_from(Scope widest) const {
  static constexpr std::array kAll = {Scope::Device, Scope::Cluster, Scope::Block};
  static constexpr std::array kWithoutClusters = {Scope::Device, Scope::Block};
  const std::span<const Scope> scopes = has_clusters_ ? std::span<const Scope>(kAll) : kWithoutClusters;
  return {std::ranges::find(scopes, narrowed(widest)), scopes.end()};
}

bool HappensBefore::precedes(const AccessTime& earlier, const Warp& warp, uint32_t lane,
                             bool may_be_stale) const {
  const WarpClocks& clocks = warp.records.clocks;
  const uint32_t earlier_warp = earlier.thread / kWarpSize;
  const uint32_t earlier_lane = earlier.thread % kWarpSize;
  if (earlier.block == warp.block->ordinal) {
    if (earlier.clock < warp.block->records.settled) return true;
    if (earlier_warp == warp.index &&
        (earlier_lane == lane || earlier.clock < clocks.settled ||
         (clocks.between && earlier.clock < (*clocks.between)[lane][earlier_lane]))) {
      return true;
    }
  }
  return (clocks.known || warp.block->records.known.acquired) &&
         has_learnt_of(earlier, warp, lane, may_be_stale);
}

[[gnu::noinline]] bool HappensBefore::has_learnt_of(const AccessTime& earlier, const Warp& warp,
                                                    uint32_t lane, bool may_be_stale) const {
  const WarpClocks& clocks = warp.records.clocks;
  const uint32_t earlier_warp = earlier.thread / kWarpSize;
  const uint32_t earlier_lane = earlier.thread % kWarpSize;
  const auto covers = [&](const VectorClock& knowledge) {
    const auto under = [&](uint64_t key) {
      return earlier.clock < base_.clock_of(knowledge, key, earlier_lane);
    };
    return knowledge && (under(block_key(earlier.block)) || under(warp_key(earlier.block, earlier_warp)) ||
                         (earlier.strong && under(strong_key(earlier.block, earlier_warp))));
  };
  const BlockRecords& block = warp.block->records;
  if (!may_be_stale || !earlier.writes)
    return covers(block.known.acquired) || (clocks.known && covers((*clocks.known)[lane].acquired));
  return (covers(block.known.fenced) || (clocks.known && covers((*clocks.known)[lane].fenced))) &&
         (earlier.block == warp.block->ordinal || covers(block.acquired_from_device));
}

bool HappensBefore::was_acknowledged(const AccessTime& load, const Warp& warp, uint32_t lane) const {
  const auto covers = [&](const ThreadClocks& known) {
    return known.acquired && load.clock < base_.clock_of(known.acquired, loads_key(load.block), 0);
  };
  const auto& known = warp.records.clocks.known;
  return !load.writes && (covers(warp.block->records.known) || (known && covers((*known)[lane])));
}

void HappensBefore::add(ThreadClocks& to, const ThreadClocks& more) {
  base_.add(to.acquired, more.acquired);
  for (size_t level = 0; level < ThreadClocks::kScopes; ++level)
    base_.add(to.releasable[level], more.releasable[level]);
  base_.add(to.fenced, more.fenced);
}

/// Neighbouring lanes mostly know the same, and then get the same.
void HappensBefore::add_to_lanes(Warp& warp, LaneMask lanes, const ThreadClocks& more) {
  while (lanes != 0) {
    const ThreadClocks before = known_to(warp, first_lane(lanes));
    ThreadClocks after = before;
    add(after, more);
    for (; lanes != 0 && known_to(warp, first_lane(lanes)) == before; lanes &= lanes - 1) {
      if (after != before) known_to(warp, first_lane(lanes)) = after;
    }
  }
}

ThreadClocks HappensBefore::known_to_any(const Warp& warp, LaneMask lanes) {
  ThreadClocks pooled;
  const auto& known = warp.records.clocks.known;
  if (!known) return pooled;
  std::array<LaneClocks, ThreadClocks::kScopes> own{};
  const ThreadClocks* last = nullptr;
  for (const uint32_t lane : each_lane(lanes)) {
    const ThreadClocks& of_lane = (*known)[lane];
    if (last == nullptr || *last != of_lane) add(pooled, *(last = &of_lane));
    for (size_t level = 0; level < own.size(); ++level) own[level][lane] = of_lane.own[level];
  }
  VectorClock single;
  for (size_t level = 0, made = 0; level < own.size(); ++level) {
    if (own[level] == LaneClocks{}) continue;
    if (!single || own[level] != own[made])
      single = base_.single(warp_key(warp.block->ordinal, warp.index), own[made = level]);
    base_.add(pooled.releasable[level], single);
  }
  return pooled;
}

VectorClock HappensBefore::own_past_of(Warp& warp, LaneMask lanes) {
  BlockRecords& block = warp.block->records;
  block.warps_differ = true;
  VectorClock past =
      base_.single(warp_key(warp.block->ordinal, warp.index), pool_and_tick(warp.records.clocks, lanes));
  if (block.settled != 0) {
    base_.add(past, base_.single(block_key(warp.block->ordinal), for_all_lanes(block.settled)));
  }
  return past;
}

void HappensBefore::pass_block_barrier(Block& block) {
  if (!std::exchange(block.records.warps_differ, false)) {
    const uint32_t now = block.records.settled = block.warps().front().records.clocks.now + 1;
    for (Warp& warp : block.warps()) warp.records.clocks.now = now;
    return;
  }
  uint32_t latest = 0;
  for (const Warp& warp : block.warps()) latest = std::max(latest, warp.records.clocks.now);
  block.records.settled = latest + 1;
  for (Warp& warp : block.warps()) {
    WarpClocks& clocks = warp.records.clocks;
    if (clocks.known) add(block.records.known, known_to_any(warp, kAllLanes));
    if (clocks.known || clocks.between) clocks = {};
    clocks.now = latest + 1;
    clocks.settled = 0;
  }
}

void HappensBefore::arrive_at_counted_barrier(Warp& warp, uint32_t number) {
  ThreadClocks known = known_to_any(warp, kAllLanes);
  const VectorClock own = own_past_of(warp, kAllLanes);
  base_.add(known.acquired, own);
  base_.add(known.fenced, own);
  add(warp.block->records.at_counted_barrier[number], known);
}

void HappensBefore::pass_counted_barrier(Block& block, uint32_t number, uint32_t waiting_warps) {
  const ThreadClocks pooled = std::exchange(block.records.at_counted_barrier[number], {});
  for (const uint32_t index : each_lane(waiting_warps)) {
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) known_to(block.warps()[index], lane) = pooled;
  }
}

void HappensBefore::synchronise_lanes(Warp& warp, LaneMask lanes) {
  warp.block->records.warps_differ = true;
  WarpClocks& clocks = warp.records.clocks;
  if (clocks.known) {
    const ThreadClocks pooled = known_to_any(warp, lanes);
    for (const uint32_t lane : each_lane(lanes)) (*clocks.known)[lane] = pooled;
  }
  if (lanes == warp.live) {
    clocks.settled = ++clocks.now;
    return;
  }
  if (!clocks.between) clocks.between = std::make_unique<std::array<LaneClocks, kWarpSize>>();
  const LaneClocks pooled = pool_and_tick(clocks, lanes);
  for (const uint32_t lane : each_lane(lanes)) (*clocks.between)[lane] = pooled;
}

void HappensBefore::fence(Warp& warp, LaneMask lanes, Scope scope) {
  WarpClocks& clocks = warp.records.clocks;
  VectorClock learnt = warp.block->records.known.acquired;
  for (const uint32_t lane : each_lane(lanes)) base_.add(learnt, known_to(warp, lane).acquired);
  // Only after a partial `__syncwarp` do the lanes differ in what they know of each other.
  VectorClock past;
  for (const uint32_t lane : each_lane(lanes)) {
    if (!past || clocks.between)
      past = base_.join(learnt, own_past_of(warp, clocks.between ? kLaneBit[lane] : 0));
    ThreadClocks& known = known_to(warp, lane);
    for (const Scope reached : scopes_from(scope)) {
      known.releasable[level_of(reached)] = past;
      known.own[level_of(reached)] = clocks.now;
    }
  }
}

void HappensBefore::acquire_all(Warp& warp, LaneMask lanes, Scope scope) {
  BlockRecords& block = warp.block->records;
  if (!block.known.acquired && !warp.records.clocks.known) return;
  for (const uint32_t lane : each_lane(lanes)) {
    ThreadClocks& known = known_to(warp, lane);
    known.fenced = base_.join(block.known.acquired, known.acquired);
    if (narrowed(scope) != Scope::Block) base_.add(block.acquired_from_device, known.fenced);
  }
}

std::unordered_map<uint64_t, Published>& HappensBefore::published_through(const Access& access) {
  return access.space == ptx::Space::Shared ? access.owner->records.published : published_;
}

void HappensBefore::publish_finished_loads(const Access& access) {
  const Block& block = *access.warp.block;
  const bool is_flag = access.space == ptx::Space::Global && access.use.scope == Scope::Device &&
                       std::has_single_bit(access.lanes);
  if (!is_flag || block.records.settled == 0) return;
  VectorClock& published = published_[access.location(first_lane(access.lanes))].to_device.joined;
  base_.add(published, base_.single(loads_key(block.ordinal), for_all_lanes(block.records.settled)));
  // The warp looks back at earlier blocks with all of its lanes.
  base_.add(published, known_to_any(access.warp, kAllLanes).releasable[level_of(Scope::Device)]);
}

void HappensBefore::add(Releases& to, const Release& release) {
  constexpr size_t kMostWaiting = 2;
  if (to.waiting.size() == kMostWaiting) join_all(to);
  to.waiting.push_back(release);
}

const VectorClock& HappensBefore::join_all(Releases& releases) {
  for (const Release& release : releases.waiting) {
    // The store itself comes after the fence, but whoever sees it has also seen it happen.
    LaneClocks stores{};
    for (const uint32_t lane : each_lane(release.storing)) stores[lane] = release.clock + 1;
    VectorClock own = base_.single(strong_key(release.block, release.warp), stores);
    if (release.own_past != LaneClocks{})
      base_.add(own, base_.single(warp_key(release.block, release.warp), release.own_past));
    base_.add(releases.joined, base_.join(base_.join(release.of_block, release.of_lanes), own));
  }
  releases.waiting = {};
  return releases.joined;
}

bool HappensBefore::publish(const Access& access, LaneMask lanes) {
  const Warp& warp = access.warp;
  const ThreadClocks& of_block = warp.block->records.known;
  const auto& known = warp.records.clocks.known;
  if (lanes == 0 || (!known && !of_block.releasable[level_of(Scope::Block)])) return false;
  const Scope reach =
      std::min(access.use.scope, access.space == ptx::Space::Global ? Scope::Device : Scope::Cluster);
  for (LaneMask rest = lanes; rest != 0;) {
    const uint32_t lead = first_lane(rest);
    const LaneMask together =
        rest & lanes_where([&](uint32_t other) { return access.offsets[other] == access.offsets[lead]; });
    rest &= ~together;
    Release wider{};
    for (const Scope scope : scopes_from(reach)) {
      const size_t level = level_of(scope);
      Release release{of_block.releasable[level], {}, {}, warp.block->ordinal, warp.index, lanes,
                      warp.records.clocks.now};
      for (const uint32_t lane : each_lane(known ? together : 0)) {
        base_.add(release.of_lanes, (*known)[lane].releasable[level]);
        release.own_past[lane] = (*known)[lane].own[level];
      }
      if (release.of_block == wider.of_block && release.of_lanes == wider.of_lanes &&
          release.own_past == wider.own_past)
        continue;
      for (uint32_t offset = 0; offset < access.use.bytes; offset += element_bytes(access))
        add(*releases_to(published_through(access)[access.location(lead) + offset], scope, *warp.block, true),
            release);
      wider = std::move(release);
    }
  }
  return true;
}

void HappensBefore::acquire(const Access& access) {
  auto& all_published = published_through(access);
  if (all_published.empty()) return;
  for (const uint32_t lane : each_lane(access.lanes)) {
    for (uint32_t offset = 0; offset < access.use.bytes; offset += element_bytes(access)) {
      const auto found = all_published.find(access.location(lane) + offset);
      if (found != all_published.end()) acquire(access, lane, found->second);
    }
  }
}

void HappensBefore::acquire(const Access& access, uint32_t lane, Published& published) {
  Block& block = *access.warp.block;
  ThreadClocks learnt;
  for (const Scope scope : scopes_from(Scope::Device)) {
    if (Releases* releases = releases_to(published, scope, block, false))
      learnt.acquired = base_.join(join_all(*releases), learnt.acquired);
    // Order is transitive, so what a thread learns it may pass on with no fence of its own.
    learnt.releasable[level_of(scope)] = learnt.acquired;
  }
  if (!learnt.acquired) return;
  if (access.use.acquires) learnt.fenced = learnt.acquired;
  add(known_to(access.warp, lane), learnt);
  if (narrowed(access.use.scope) != Scope::Block)
    base_.add(block.records.acquired_from_device, learnt.fenced);
}

LaneMask HappensBefore::lanes_knowing(const Completion& completion, const Warp& warp, LaneMask lanes,
                                      bool may_be_stale) const {
  const ClockNode* last = nullptr;
  bool last_knows = false;
  const auto knows = [&](const ThreadClocks& known) {
    const VectorClock& clock = may_be_stale ? known.fenced : known.acquired;
    if (std::exchange(last, clock.get()) != clock.get())
      last_knows = base_.clock_of(clock, completion.key, completion.lane) > completion.count;
    return last_knows;
  };
  if (knows(warp.block->records.known)) return lanes;
  LaneMask knowing = 0;
  for (const uint32_t lane : each_lane(warp.records.clocks.known ? lanes : 0))
    knowing |= knows((*warp.records.clocks.known)[lane]) ? kLaneBit[lane] : 0;
  return knowing;
}

VectorClock HappensBefore::news_of(const Completion& completion) const {
  LaneClocks counts{};
  counts[completion.lane] = completion.count + 1;
  return news_of(completion.key, counts);
}

void HappensBefore::arrive(const Warp& warp, LaneMask lanes, Scope scope, Arrivals& arrivals) {
  ThreadClocks known = known_to_any(warp, lanes);
  add(known, warp.block->records.known);
  base_.add(arrivals.all, known.releasable[level_of(Scope::Block)]);
  if (scope != Scope::Block) base_.add(arrivals.in_cluster, known.releasable[level_of(Scope::Cluster)]);
}

void HappensBefore::learn(Warp& warp, LaneMask lanes, const Arrivals& arrivals, Scope scope, bool acquires) {
  if (!arrivals.all) return;
  ThreadClocks learnt{.acquired = arrivals.all, .fenced = acquires ? arrivals.all : nullptr};
  learnt.releasable[level_of(Scope::Block)] = arrivals.all;
  learnt.releasable[level_of(Scope::Cluster)] = arrivals.in_cluster;
  add_to_lanes(warp, lanes, learnt);
  if (acquires && scope != Scope::Block)
    base_.add(warp.block->records.acquired_from_device, arrivals.in_cluster);
}

VectorClock HappensBefore::past_of(Warp& warp, LaneMask lanes) {
  return base_.join(known_to_any(warp, lanes).acquired, own_past_of(warp, lanes));
}

}  // namespace warpfuzz::checks
