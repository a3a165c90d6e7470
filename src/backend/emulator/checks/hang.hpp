#pragma once

#include <cstdint>
#include <span>

#include "backend/emulator/program/instruction.hpp"
#include "model/finding.hpp"

namespace warpfuzz::emulator {
struct Block;
struct Launch;
}  // namespace warpfuzz::emulator

/// `hang`, proven without a timer wherever that can be done.
namespace warpfuzz::checks {

/// Reports a block none of whose lanes can run.
[[noreturn]] void report_deadlock(emulator::Block& block);
/// Reports a launch that repeats itself on memory which nobody will change. `others` and `context` are as in
/// `Backend::report_deadlock`.
[[noreturn]] void report_endless_loop(const emulator::Launch& launch,
                                      std::span<const emulator::Launch* const> others,
                                      const Finding& context);
[[noreturn]] void report_exhausted_budget(const emulator::Launch& launch);

/// Proves that loops never end. Once memory has not changed for a while, each warp's state is saved at a
/// backward branch and compared whenever it comes there again. The launch hangs if every lane that still runs
/// is seen to repeat itself. The watch starts afresh at doubling intervals, so a cycle of any length is found
/// (Brent's method).
class HangDetector {
 public:
  explicit HangDetector(emulator::Launch& launch) : launch_(launch) {}

  bool is_watching() const { return watching_; }
  /// While watching, once `branch` has sent the warp's running lanes back.
  void on_backward_branch(emulator::Warp& warp, const emulator::Instruction& branch) const;
  /// Time passes by being read, and a loop that watches it is getting somewhere. But for threads that poll
  /// memory which nobody changes it speeds up, until every timeout is long past, and then it stops.
  uint64_t read_clock(emulator::Warp& warp);
  /// Says whether the launch provably repeats itself. Call it after each round of the scheduler.
  bool proves_hang(uint64_t executed);

 private:
  void start_watching();
  /// Grows with every event that could end a loop.
  uint64_t events() const;

  emulator::Launch& launch_;
  bool watching_ = false;
  uint64_t events_ = 0;
  uint64_t clock_ticks_ = 0;
  uint64_t changes_at_last_tick_ = 0;
  uint64_t time_spent_polling_ = 0;
  uint64_t quiet_since_ = 0;
  uint64_t next_watch_after_ = 0;
};

}  // namespace warpfuzz::checks
