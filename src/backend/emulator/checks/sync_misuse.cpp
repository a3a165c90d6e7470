#include "backend/emulator/checks/sync_misuse.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

/// A barrier that is used with and without a thread count at once can open while some lanes are elsewhere.
bool must_be_uniform(const LaneGroup& group) {
  return group.wait == Wait::Barrier && group.waiting_in().mode != 0;
}

/// Under -G a barrier sits in a function of its own, and the calls tell its uses apart.
bool is_same_site(const LaneGroup& one, const LaneGroup& other) {
  if (one.next != other.next) return false;
  const Frame* first = one.frame;
  const Frame* second = other.frame;
  for (; first->caller != nullptr && second->caller != nullptr;
       first = first->caller, second = second->caller) {
    if (first->call != second->call) return false;
  }
  return first->caller == nullptr && second->caller == nullptr;
}

Site barrier_site(const Warp& warp, const LaneGroup& group) {
  return site_of(fmt::format("barrier of warp {}, {}", warp.index, describe_lanes(group.lanes)), *warp.launch,
                 warp.block->ordinal, warp.index * kWarpSize + first_lane(group.lanes), group.waiting_in(),
                 group.frame);
}

/// The two in the order of the code, so that the signature does not depend on who came first.
BlockRecords::Mismatch mismatch_of(const Warp& one, const LaneGroup& its_group, const Warp& other,
                                   const LaneGroup& other_group) {
  BlockRecords::Mismatch mismatch{{one.index, other.index},
                                  {barrier_site(one, its_group), barrier_site(other, other_group)},
                                  place_of(its_group.waiting_in(), its_group.frame),
                                  &its_group.waiting_in()};
  if (blamed_frame(mismatch.sites[1])->line < blamed_frame(mismatch.sites[0])->line) {
    std::swap(mismatch.sites[0], mismatch.sites[1]);
    std::swap(mismatch.warps[0], mismatch.warps[1]);
    mismatch.blamed = place_of(other_group.waiting_in(), other_group.frame);
    mismatch.barrier = &other_group.waiting_in();
  }
  return mismatch;
}

void report(const Launch& launch, const BlockRecords::Mismatch& mismatch, std::string message) {
  if (!launch.machine.reporter.is_new(launch, FindingKind::SyncMisuse, mismatch.blamed)) return;
  launch.machine.reporter.report(
      launch, {.kind = FindingKind::SyncMisuse, .message = std::move(message), .sites = mismatch.sites});
}

void judge_within_warp(const Warp& warp) {
  const LaneGroup& first = warp.parked.front();
  for (const LaneGroup& group : warp.parked) {
    if (!must_be_uniform(first) || !must_be_uniform(group) || is_same_site(first, group)) continue;
    report(*warp.launch, mismatch_of(warp, first, warp, group),
           "lanes of one warp wait at different block barriers");
  }
}

void note_across_warps(const Warp& first, const Warp& warp) {
  const LaneGroup& its_group = first.parked.front();
  const LaneGroup& group = warp.parked.front();
  if (!must_be_uniform(its_group) || !must_be_uniform(group) || is_same_site(its_group, group)) return;
  std::vector<BlockRecords::Mismatch>& mismatches = warp.block->records.mismatches;
  const auto is_known = [&](const BlockRecords::Mismatch& known) {
    return std::ranges::is_permutation(known.warps, std::array{first.index, warp.index});
  };
  if (std::ranges::none_of(mismatches, is_known))
    mismatches.push_back(mismatch_of(first, its_group, warp, group));
}

}  // namespace

void judge_member_masks(const Warp& warp, const Instruction& in, LaneMask lanes) {
  const uint32_t* masks = warp.values<uint32_t>(in.inputs[1]);
  const LaneMask outsiders = lanes & lanes_where([&](uint32_t lane) { return !has_lane(masks[lane], lane); });
  if (outsiders == 0) return;
  const uint32_t lane = first_lane(outsiders);
  report_misuse(warp, in, lane,
                fmt::format("{} is executed by {}, outside its mask {:#010x}", mnemonic_of(in),
                            describe_lanes(outsiders), masks[lane]));
}

void report_misuse(const Warp& warp, const Instruction& in, uint32_t lane, std::string message) {
  Reporter& reporter = warp.launch->machine.reporter;
  if (!reporter.is_new(*warp.launch, FindingKind::SyncMisuse, place_of(in, warp.frame))) return;
  reporter.report(*warp.launch, {.kind = FindingKind::SyncMisuse,
                                 .message = std::move(message),
                                 .sites = {site_of(std::string(mnemonic_of(in)), warp, lane, in)}});
}

void judge_barrier_sites(Block& block) {
  const Warp* first = nullptr;
  for (Warp& warp : block.warps()) {
    if (warp.live == 0 || warp.parked.empty()) continue;
    if (warp.parked.size() > 1) judge_within_warp(warp);
    if (first == nullptr) first = &warp;
    if (first != &warp) note_across_warps(*first, warp);
  }
}

void report_partial_warp(const Warp& warp, const Instruction& in, LaneMask lanes) {
  Reporter& reporter = warp.launch->machine.reporter;
  if (!reporter.is_new(*warp.launch, FindingKind::SyncMisuse, place_of(in, warp.frame))) return;
  reporter.report(*warp.launch, {.kind = FindingKind::SyncMisuse,
                                 .message = fmt::format(
                                     "a matrix instruction needs all 32 lanes of a warp, but {} take part",
                                     std::popcount(lanes)),
                                 .sites = {site_of("matrix instruction", warp, first_lane(lanes), in)}});
}

void judge_barrier_counts(Block& block) {
  for (const BlockRecords::Mismatch& mismatch : block.records.mismatches) {
    const Warp& one = block.warps()[mismatch.warps[0]];
    const Warp& other = block.warps()[mismatch.warps[1]];
    if (one.records.barriers_passed == other.records.barriers_passed) {
      if (!one.launch->machine.reporter.tolerate(*one.launch, "warps-at-different-barriers",
                                                 FindingKind::SyncMisuse, mismatch.blamed, *mismatch.barrier))
        report(*one.launch, mismatch,
               fmt::format("warps {} and {} met at different block barriers", one.index, other.index));
      continue;
    }
    report(*one.launch, mismatch,
           fmt::format("only some warps take a barrier: warps {} and {} met at different ones, and passed {} "
                       "and {} in all",
                       one.index, other.index, one.records.barriers_passed, other.records.barriers_passed));
  }
}

void judge_deadlock(Block& block, const std::vector<Site>& sites) {
  const Launch& launch = *block.warps().front().launch;
  if (!launch.checks.has(FindingKind::SyncMisuse)) return;
  const auto waits_for_lanes = [](const Warp& warp) {
    return std::ranges::any_of(warp.parked,
                               [](const LaneGroup& group) { return group.wait == Wait::Collective; });
  };
  const char* message = std::ranges::any_of(block.warps(), waits_for_lanes)
                            ? "a warp mask names lanes that wait elsewhere and never arrive"
                            : "a barrier waits for threads that never arrive";
  launch.machine.reporter.report(launch,
                                 {.kind = FindingKind::SyncMisuse, .message = message, .sites = sites});
}

}  // namespace warpfuzz::checks
