#pragma once

#include <unordered_map>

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
  explicit HappensBefore(uint64_t blocks);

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

 private:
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
  std::unordered_map<uint64_t, Published> published_;  ///< Through global memory.
};

}  // namespace warpfuzz::checks
