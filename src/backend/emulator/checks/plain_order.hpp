#pragma once

#include "backend/emulator/checks/stamp.hpp"

namespace warpfuzz::checks {

/// The test that nearly every earlier access passes: it is absent, or this thread's own, or from this block
/// before its last barrier.
///
/// Each rule stands twice, and a test holds the two together. The form with branches is quicker for scattered
/// cells. The form that returns all ones or zero lets a loop over adjacent cells vectorise.
struct PlainOrder {
  Stamp block_start;
  uint64_t settled_span;
  uint64_t identity_bits;

  bool is_settled(Stamp earlier) const { return earlier - block_start < settled_span; }

  bool holds_for_one(Stamp earlier, Stamp own) const {
    return earlier == 0 || is_settled(earlier) || ((earlier ^ own) & identity_bits) == 0;
  }
  uint64_t holds(Stamp earlier, Stamp own) const {
    const auto age = static_cast<int64_t>(earlier - block_start);
    return mask(earlier == 0) | (mask(age >= 0) & mask(age < static_cast<int64_t>(settled_span))) |
           mask(((earlier ^ own) & identity_bits) == 0);
  }

  /// Adds a reader to data that many threads read, keeping the two whose threads lie furthest apart. It
  /// changes nothing and gives false if the cell needs a closer look.
  bool add_one_reader(Stamp write, Stamp& first, Stamp& second, Stamp own) const {
    if (!holds_for_one(write, own) || ((first | second) & kNotPlainRead) != 0) return false;
    if (holds_for_one(first, own)) {
      first = own;
    } else if (holds_for_one(second, own) ||
               ((own ^ first) & identity_bits) > ((second ^ first) & identity_bits)) {
      second = own;
    }
    return true;
  }
  uint64_t add_reader(Stamp write, Stamp& first, Stamp& second, Stamp own) const {
    const uint64_t plain = holds(write, own) & mask(((first | second) & kNotPlainRead) == 0);
    const auto distance = [&](Stamp stamp) { return static_cast<int64_t>((stamp ^ first) & identity_bits); };
    const uint64_t takes_first = plain & holds(first, own);
    const uint64_t takes_second =
        plain & ~takes_first & (holds(second, own) | mask(distance(own) > distance(second)));
    first ^= (first ^ own) & takes_first;
    second ^= (second ^ own) & takes_second;
    return plain;
  }

 private:
  static constexpr uint64_t kNotPlainRead = StampWrite | StampStrong | StampDoubtful;

  static uint64_t mask(bool truth) { return truth ? ~uint64_t{0} : 0; }
};

}  // namespace warpfuzz::checks
