#pragma once

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/checks/mbarriers.hpp"
#include "backend/emulator/checks/tensor_maps.hpp"

/// The events that only the instructions for mbarriers, bulk copies, `wgmma`, clusters and dependent launches
/// tell of.
namespace warpfuzz::emulator::hooks {

using checks::Completion;

inline void on_misuse(const Warp& warp, const Instruction& in, uint32_t lane, std::string message) {
  checks::report_misuse(warp, in, lane, std::move(message));
}
[[noreturn]] inline void on_bad_operand(const Warp& warp, const Instruction& in, uint32_t lane,
                                        FindingKind kind, std::string message) {
  checks::report_bad_operand(warp, in, lane, kind, std::move(message));
}

// Mbarriers.

inline void on_mbarrier_initialised(const Access& access, uint32_t lane) {
  checks::initialise_mbarrier(access, lane);
}

/// What some lanes do to one mbarrier.
class MbarrierUse {
 public:
  MbarrierUse(const Access& access, LaneMask lanes)
      : access_(access),
        records_(access.warp.launch->records),
        lanes_(lanes),
        record_(checks::use_mbarrier(access, lanes)) {}

  /// If not, a finding has been made, and no other function may be called.
  bool is_valid() const { return record_ != nullptr; }
  Completion current_phase() const { return record_->phase; }

  void on_arrival(LaneMask lanes) const {
    records_.order.arrive(access_.warp, lanes, access_.use.scope, record_->gathering);
  }
  /// The phase also stands for the lanes' copies: all of them, or those of the current statement.
  void on_copies_bound(LaneMask lanes, bool are_all) const {
    const checks::VectorClock news =
        records_.races.bind_copies(access_.warp, lanes, are_all ? nullptr : &access_.instruction);
    records_.order.add(record_->gathering.all, news);
    records_.order.add(record_->gathering.in_cluster, news);
  }
  void on_bytes_expected() const { record_->last_expectation = stamp(); }
  void on_phase_completed() const { checks::complete_phase(records_.order, *record_); }
  void on_invalidated() const { record_->is_valid = false; }
  /// The lanes that have not `passed` found the phase incomplete.
  void on_tested(LaneMask passed) const {
    if (passed != lanes_) record_->is_awaited = true;
    if (passed != 0)
      records_.order.learn(access_.warp, passed, record_->completed, access_.use.scope, access_.use.acquires);
  }

 private:
  checks::Stamp stamp() const {
    return records_.races.stamp_of(access_.warp, access_.instruction, first_lane(lanes_), 0);
  }

  const Access& access_;
  checks::LaunchRecords& records_;
  LaneMask lanes_;
  checks::MbarrierRecord* record_;
};

inline void on_mbarrier_fence(Warp& warp, const Instruction& /*in*/, LaneMask lanes) {
  checks::release_initialisations(warp, lanes);
}

// Bulk copies and proxies.

/// Gives the end of the reading or of the writing by a lane's open bulk group.
inline Completion open_bulk_group(Warp& warp, uint32_t lane, bool writing) {
  return {checks::key_of(writing ? checks::Clocked::BulkWrites : checks::Clocked::BulkReads,
                         warp.block->ordinal, warp.index),
          lane, warp.records.async().bulk_groups[lane]};
}
inline void on_bulk_group_committed(Warp& warp, const Instruction& /*in*/, LaneMask lanes) {
  for (const uint32_t lane : each_lane(lanes)) ++warp.records.async().bulk_groups[lane];
}
/// All but each lane's latest `pending` groups have read their sources, and perhaps `written` too.
inline void on_bulk_groups_awaited(Warp& warp, LaneMask lanes, uint32_t pending, bool written) {
  checks::HappensBefore& order = warp.launch->records.order;
  for (const uint32_t lane : each_lane(lanes)) {
    if (warp.records.async().bulk_groups[lane] <= pending) continue;
    checks::VectorClock news;
    for (const bool writing : {false, written}) {
      Completion group = open_bulk_group(warp, lane, writing);
      group.count -= pending + 1;
      order.add(news, order.news_of(group));
    }
    order.learn(warp, kLaneBit[lane], {news, news}, Scope::Block, true);
  }
}
inline void on_proxy_fence(Warp& warp, LaneMask lanes, bool covers_shared, bool covers_global) {
  using checks::ProxyFences;
  warp.launch->records.races.proxy_fences().add(
      warp, lanes, (covers_shared ? ProxyFences::Shared : 0) | (covers_global ? ProxyFences::Global : 0));
}
inline void on_tensor_map_used(const Access& access, uint64_t address, const TensorMap& map) {
  checks::judge_tensor_map(access, address, map);
}
inline void on_tensor_map_acquired(const Warp& warp, uint64_t address, const TensorMap& map) {
  warp.block->records.async().acquired_maps[address] = map;
}

// Products of warpgroups.

inline void on_product_fence(Warp& warp, const Instruction& /*in*/, LaneMask /*lanes*/) {
  ++warp.records.async().product_fences;
}
inline Completion on_product_issued(Warp& warp, const Instruction& in, std::span<const Operand> descriptors) {
  return checks::issue_product(warp, in, descriptors);
}
inline void on_products_committed(Warp& warp) { checks::commit_products(warp); }
inline void on_products_completed(Warp& warp, LaneMask lanes, uint32_t groups) {
  checks::complete_products(warp, lanes, groups);
}
inline Shadow unset_state_of(const Access& access, uint32_t offset, uint32_t bytes) {
  return checks::unset_state_of(access, offset, bytes);
}

// Clusters and dependent launches.

inline void on_cluster_arrival(Warp& warp, LaneMask lanes) {
  warp.launch->records.order.arrive(warp, lanes, Scope::Cluster,
                                    warp.block->cluster.front()->records.async().cluster_gathering);
}
inline void on_cluster_barrier_passed(Warp& warp, LaneMask lanes) {
  Block& block = *warp.block;
  block.records.async().awaited_cluster_phases = block.cluster_phase;
  warp.launch->records.order.learn(warp, lanes, block.cluster.front()->records.async().cluster_completed,
                                   Scope::Cluster, true);
}
inline void on_dependency_awaited(Warp& warp, LaneMask lanes) {
  if (checks::EarlyAccesses* early = warp.launch->records.races.early_accesses()) early->on_wait(warp, lanes);
}

}  // namespace warpfuzz::emulator::hooks
