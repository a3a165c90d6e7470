#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>

namespace warpfuzz::emulator {

struct Access;

/// The words of global memory that a launch has polled since it last changed anything, with the values that
/// it saw first. If the launch waits for something outside itself, that must come through one of them.
class PolledWords {
 public:
  /// Notes an atomic or volatile load. It costs nothing until a whole round has been quiet.
  void note(const Access& access) {
    if (is_collecting_) collect(access);
  }
  /// A quiet round is one in which the launch changed nothing.
  void end_round(bool was_quiet);

  /// Whether there are words, and few enough that all are known. A sweep over an array is no wait.
  bool can_wake() const { return !words_.empty() && words_.size() < kMaxWords; }
  /// Counts the quiet rounds since the launch last polled a new word.
  uint64_t settled_rounds() const { return settled_rounds_; }
  bool are_in_host_memory() const { return in_host_memory_; }
  bool have_changed() const;
  /// Takes the words as they are now, for a launch that stores to them itself. The host may have changed its
  /// own meanwhile, so those stay as they were seen.
  void accept_own_stores();

 private:
  static constexpr size_t kMaxWords = size_t{1} << 18;

  struct Word {
    uint64_t value;
    uint32_t bytes;
    bool is_hosts;
  };

  void collect(const Access& access);

  std::unordered_map<const std::byte*, Word> words_;
  uint64_t settled_rounds_ = 0;
  bool is_collecting_ = false;
  bool in_host_memory_ = false;
};

}  // namespace warpfuzz::emulator
