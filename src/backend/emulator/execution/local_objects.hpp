#pragma once

#include <map>
#include <vector>

#include "backend/emulator/program/kernel.hpp"

namespace warpfuzz::emulator {

/// The bounds that local addresses refer to by number. Objects get their numbers as frames open.
class LocalObjects {
 public:
  /// This stands for all of the running frames, and is the fallback once the numbers run out.
  static constexpr uint32_t kWholeStack = 1;

  uint32_t number_of(StackRange range) {
    if (const auto found = numbers_.find(range); found != numbers_.end()) return found->second;
    if (ranges_.size() + kFirst == kMaxLocalObjects) return kWholeStack;
    ranges_.push_back(range);
    return numbers_[range] = ranges_.size() - 1 + kFirst;
  }
  /// The range is empty if there is no such object.
  StackRange range_of(uint64_t number) const {
    if (number == kWholeStack) return {0, kMaxStackBytes};
    return number - kFirst < ranges_.size() ? ranges_[number - kFirst] : StackRange{};
  }

 private:
  static constexpr uint32_t kFirst = 2;

  std::vector<StackRange> ranges_;
  std::map<StackRange, uint32_t> numbers_;
};

}  // namespace warpfuzz::emulator
