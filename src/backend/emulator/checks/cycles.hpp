#pragma once

#include <unordered_map>
#include <unordered_set>

#include "backend/emulator/checks/loop_state.hpp"

namespace warpfuzz::emulator {
struct Access;
struct Launch;
}  // namespace warpfuzz::emulator

namespace warpfuzz::checks {

/// Finds loops that never end although they keep changing memory, such as a relaxation that flips between two
/// values. It looks at blocks that have run for long, at doubling intervals. One hash covers all that they
/// have stored, and each warp's state at the end of its latest outermost lap. They are in a cycle once that
/// hash has come round many times, while every running warp has made many laps and none has reached a new
/// state.
///
/// Every second watch leaves out what steers nothing, such as a count of tries that is kept in memory: the
/// words that no steering load reads, and the registers that are only stored. It gives up if the two turn out
/// to be linked.
class CycleDetector {
 public:
  bool is_watching() const { return instructions_left_ != 0; }
  /// Whether the hash has begun to come round.
  bool suspects_one() const { return has_found_one_ || (is_watching() && recurrences_ > 1); }
  bool has_found_one() const { return has_found_one_; }

  // These three are for while it is watching.
  void on_backward_branch(emulator::Warp& warp, const emulator::Instruction& branch);
  void on_load(const emulator::Access& access);
  void on_store(const emulator::Access& access, emulator::LaneMask stored);
  /// Call it after each round. `age` counts the instructions since a block last started or was woken.
  bool proves_hang(emulator::Launch& launch, uint64_t age) {
    return (age | age_) >= kFirstWatchAt && judge_round(launch, age);
  }

 private:
  static constexpr uint64_t kFirstWatchAt = uint64_t{1} << 22;

  struct Laps {
    OutermostLoop loop;
    uint64_t state = 0;
    uint32_t count = 0;
    uint64_t executed_at_news = 0;
  };

  /// Four bytes of shared or global memory.
  struct Word {
    uint64_t hash = 0;
    bool steers = false;
    bool holds_hidden_state = false;
  };

  void note(const emulator::Access& access, emulator::LaneMask lanes, bool steers, bool holds_hidden_state);
  bool judge_round(emulator::Launch& launch, uint64_t age);
  void stop_watching();
  bool have_all_repeated(emulator::Launch& launch);

  uint64_t age_ = 0;
  uint64_t next_watch_at_ = kFirstWatchAt;
  uint64_t instructions_left_ = 0;
  size_t max_entries_ = 0;
  std::unordered_map<const emulator::Warp*, Laps> laps_;
  std::unordered_set<uint64_t> states_;
  bool sees_all_ = false;
  std::unordered_map<uintptr_t, Word> words_;
  uint64_t whole_ = 0;  ///< It is the sum of the hashes of the warps' states and of the words that steer.
  const emulator::Warp* anchor_ = nullptr;  ///< The whole is compared at the end of this warp's laps.
  uint64_t whole_at_anchor_ = 0;
  uint32_t recurrences_ = 0;
  uint64_t rounds_without_news_ = 0;
  bool has_news_ = false;
  bool has_found_one_ = false;
};

}  // namespace warpfuzz::checks
