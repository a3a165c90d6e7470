#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "backend/emulator/lanes.hpp"

namespace warpfuzz::emulator {

/// A set of virtual registers below some number, for data-flow analyses.
class RegisterSet {
 public:
  explicit RegisterSet(size_t limit, bool full = false) : words_(round_up(limit, 32) / 32, full ? ~0U : 0) {
    if (full && limit % 32 != 0) words_.back() = low_bits(limit % 32);
  }

  bool has(uint32_t number) const { return has_lane(words_[number / 32], number % 32); }
  void add(uint32_t number) { words_[number / 32] |= kLaneBit[number % 32]; }
  void remove(uint32_t number) { words_[number / 32] &= ~kLaneBit[number % 32]; }

  /// These three reach as far as the shorter of the two sets.
  void add_all(const RegisterSet& other) {
    for (size_t i = 0; i < common_words(other); ++i) words_[i] |= other.words_[i];
  }
  void keep_only(const RegisterSet& other) {
    for (size_t i = 0; i < common_words(other); ++i) words_[i] &= other.words_[i];
  }
  /// Returns whether that changed anything.
  bool copy(const RegisterSet& other) {
    const auto end = other.words_.begin() + static_cast<ptrdiff_t>(common_words(other));
    if (std::equal(other.words_.begin(), end, words_.begin())) return false;
    std::copy(other.words_.begin(), end, words_.begin());
    return true;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (uint32_t i = 0; i < words_.size(); ++i) {
      for (const uint32_t bit : each_lane(words_[i])) visit(i * 32 + bit);
    }
  }

 private:
  size_t common_words(const RegisterSet& other) const { return std::min(words_.size(), other.words_.size()); }

  std::vector<uint32_t> words_;
};

}  // namespace warpfuzz::emulator
