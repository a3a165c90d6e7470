#pragma once

#include <span>
#include <tuple>
#include <vector>

#include "backend/backend.hpp"
#include "backend/emulator/checks/global_histories.hpp"
#include "backend/emulator/checks/race_finding.hpp"
#include "backend/emulator/checks/stamp.hpp"

namespace warpfuzz::emulator {
struct Launch;
struct CoalescedAccess;
}  // namespace warpfuzz::emulator

namespace warpfuzz::checks {

/// `data-race`: conflicting accesses to shared or global memory that no synchronisation orders, on any
/// schedule in which both occur.
///
/// nvcc hoists loads above the tests that guard them, so a load races only once its value has an effect.
/// Where that is not certain from the code, the load is recorded as doubtful, and its register is marked
/// until `confirm_loads`.
class RaceDetector {
 public:
  RaceDetector(emulator::Launch& launch, bool wants_footprint);

  /// Judges a coalesced access before it is made. If it gives false, the access must be made and judged lane
  /// by lane.
  bool on_coalesced_access(const emulator::Warp& warp, const emulator::Instruction& in,
                           const emulator::CoalescedAccess& coalesced);
  void on_load(const emulator::Access& access, std::span<const emulator::Operand> values);
  /// The access's lanes that are not among `stored` only read, as in a failed compare-and-swap.
  void on_store(const emulator::Access& access, emulator::LaneMask stored, emulator::LaneMask changed);
  /// `loads` is `Shadow::loads` of a value that now has an effect.
  void confirm_loads(emulator::Warp& warp, emulator::LaneMask lanes, uint64_t loads);

  /// An asynchronous copy races with every access to its destination until it has landed.
  void on_copy_started(const emulator::Access& access);
  void on_copy_landed(emulator::Warp& warp, const CopyInFlight& copy);

  GlobalHistories& global_histories() { return global_histories_; }

 private:
  struct Visit;

  bool records(const emulator::Access& access) const;
  void start_rows_for(const emulator::Instruction& in, const emulator::CoalescedAccess& coalesced);
  Visit begin_visit(const emulator::Access& access, uint32_t offset, uint32_t bytes, uint32_t flags);
  void record(const Visit& visit, emulator::LaneMask lanes, emulator::LaneMask changed);
  void record_doubtful(const emulator::Access& access, emulator::LaneMask lanes,
                       const emulator::Operand& value, uint32_t element);
  void confirm_cell(const emulator::Warp& warp, uint32_t lane, const DoubtfulLoad::Lane& load, uint32_t cell);
  void judge_cell(const Visit& visit, uint32_t lane, uint32_t cell, bool changed);
  bool is_ordered(Stamp earlier, const emulator::Warp& warp, uint32_t lane, bool may_be_stale = false) const;
  bool is_guess(Stamp stamp) const;
  bool is_in_lockstep(Stamp earlier, Stamp later) const;
  bool may_overlap(Stamp earlier, Stamp later) const;
  bool is_among_equal_stores(const Visit& visit, uint32_t lane, uint32_t cell, Stamp earlier,
                             bool changed) const;
  void judge_non_coherent_load(const Visit& visit);
  void on_conflict(const Visit& visit, uint32_t lane, uint32_t cell, Stamp earlier, bool changed);
  DoubtfulLoad::Lane* find_doubtful(Stamp stamp, const emulator::Warp& observer, const emulator::Page& page,
                                    uint32_t offset);
  void report(const emulator::Warp& warp, Stamp own, Stamp other, uint64_t address,
              Conflict conflict = Conflict::Unordered);

  emulator::Launch& launch_;
  StampFormat format_;
  bool reports_;
  bool has_guesses_;
  bool wants_footprint_;
  GlobalHistories global_histories_;
  /// The last race is known by its two sites, its page and its sort.
  std::tuple<uint32_t, uint32_t, uint64_t, Conflict> last_race_;
};

}  // namespace warpfuzz::checks
