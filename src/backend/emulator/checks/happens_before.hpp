#pragma once

#include <unordered_map>

#include <span>
#include "backend/emulator/checks/clock_keys.hpp"
#include "backend/emulator/checks/records.hpp"
#include "backend/emulator/checks/stamp.hpp"

namespace warpfuzz::emulator {
struct Access;
struct Block;
}  // namespace warpfuzz::emulator

namespace warpfuzz::checks {

/// The order that synchronisation gives to the threads of one launch. Barriers, by far the most common kind,
/// cost one number each. Vector clocks come into being only with the first fence.
class HappensBefore {
 public:
  HappensBefore(uint64_t blocks, bool has_clusters);

  /// Whether `earlier` is ordered before what `lane` does now. For a load that `may_be_stale`, having seen a
  /// flag is not enough: the thread must also have acquired it.
  bool precedes(const AccessTime& earlier, const emulator::Warp& warp, uint32_t lane,
                bool may_be_stale) const;

  /// Whether `lane` has seen a flag that `publish_finished_loads` says came after the load.
  bool was_acknowledged(const AccessTime& load, const emulator::Warp& warp, uint32_t lane) const;

  void pass_block_barrier(emulator::Block& block);
  void arrive_at_counted_barrier(emulator::Warp& warp, uint32_t number);
  void pass_counted_barrier(emulator::Block& block, uint32_t number, uint32_t waiting_warps);
  void synchronise_lanes(emulator::Warp& warp, emulator::LaneMask lanes);
  void fence(emulator::Warp& warp, emulator::LaneMask lanes, emulator::Scope scope);
  void acquire_all(emulator::Warp& warp, emulator::LaneMask lanes, emulator::Scope scope);
  /// Notes an atomic or volatile store by `lanes`, and returns whether it may have passed any order on.
  bool publish(const emulator::Access& access, emulator::LaneMask lanes);
  /// One thread's flag tells, even with no fence, that its block's loads before the last barrier are over.
  /// CUB's in-place algorithms rely on that before they overwrite another block's input.
  void publish_finished_loads(const emulator::Access& access);
  void acquire(const emulator::Access& access);

  // These serve the barriers that are objects, and asynchronous work.

  /// Gives those of `lanes` that know the work to be over.
  emulator::LaneMask lanes_knowing(const Completion& completion, const emulator::Warp& warp,
                                   emulator::LaneMask lanes, bool may_be_stale = false) const;
  /// Gives a clock that tells of the work's end.
  VectorClock news_of(const Completion& completion) const;
  /// The same for lanes of a key, of which `counts` say how many things have ended.
  VectorClock news_of(uint64_t key, const LaneClocks& counts) const { return base_.single(key, counts); }
  void add(VectorClock& to, const VectorClock& more) { base_.add(to, more); }
  /// Adds what `lanes` have made releasable.
  void arrive(const emulator::Warp& warp, emulator::LaneMask lanes, emulator::Scope scope,
              Arrivals& arrivals);
  /// Without `acquires`, the lanes' plain loads still need a fence.
  void learn(emulator::Warp& warp, emulator::LaneMask lanes, const Arrivals& arrivals, emulator::Scope scope,
             bool acquires);
  /// Gives all that `lanes` have done and learnt.
  VectorClock past_of(emulator::Warp& warp, emulator::LaneMask lanes);
  /// Makes the first lane of a block that has ended know all that any of its threads did.
  void pool_knowledge(emulator::Block& block) { pass_block_barrier(block); }

 private:
  /// A cluster of one block is that block.
  emulator::Scope narrowed(emulator::Scope scope) const {
    return scope == emulator::Scope::Cluster && !has_clusters_ ? emulator::Scope::Block : scope;
  }
  /// Lists the scopes that differ in this launch, from the widest down.
  std::span<const emulator::Scope> scopes_from(emulator::Scope widest) const;
  void add_to_lanes(emulator::Warp& warp, emulator::LaneMask lanes, const ThreadClocks& more);
  bool has_learnt_of(const AccessTime& earlier, const emulator::Warp& warp, uint32_t lane,
                     bool may_be_stale) const;
  VectorClock own_past_of(emulator::Warp& warp, emulator::LaneMask lanes);
  void acquire(const emulator::Access& access, uint32_t lane, Published& published);
  void add(Releases& to, const Release& release);
  const VectorClock& join_all(Releases& releases);
  void add(ThreadClocks& to, const ThreadClocks& more);
  ThreadClocks known_to_any(const emulator::Warp& warp, emulator::LaneMask lanes);
  std::unordered_map<uint64_t, Published>& published_through(const emulator::Access& access);

  VectorClockPool base_;
  bool has_clusters_;
  std::unordered_map<uint64_t, Published> published_;  ///< Through global memory.
};

}  // namespace warpfuzz::checks
