#pragma once

#include <vector>

#include "backend/emulator/memory/byte_flags.hpp"

namespace warpfuzz::checks {

/// The bytes of one page that a launch has accessed in one way. They are mostly one range, which needs no
/// flags. Each run of them knows the site that accessed its first byte.
class TouchedBytes {
 public:
  emulator::ByteRange hull() const { return hull_; }

  void add(emulator::MemoryMeter& meter, emulator::ByteRange range, uint32_t site) {
    if (is_one_range() && hull_.contains(range)) return;
    if (hull_.empty()) first_site_ = site;
    if (!flags_ && !hull_.empty() && (range.begin > hull_.end || range.end < hull_.begin)) make_flags(meter);
    if (site != first_site_ && starts_run(range.begin)) starts_.push_back({range.begin, site});
    hull_.cover(range);
    if (!flags_) return;
    flags_.for_each_word(range, [this](uint64_t& word, uint64_t mask) {
      flagged_ += std::popcount(mask & ~word);
      word |= mask;
    });
  }

  /// The same for one lane's bytes.
  void add_lane(emulator::MemoryMeter& meter, emulator::ByteRange range, uint32_t site) {
    if (!flags_) return add(meter, range, site);
    const uint32_t added = flag_lane(range.begin, range.size(), site);
    if (added == 0) return;
    flagged_ += added;
    hull_.cover(range);
  }

  void add(emulator::MemoryMeter& meter, const emulator::AccessPattern& pattern, uint32_t site) {
    if (pattern.fills_hull()) return add(meter, pattern.hull, site);
    if (!is_one_range() || !hull_.contains(pattern.hull)) add_lanes(meter, pattern, site);
  }

  /// Calls `visit(range, site)` for each run of bytes, in order.
  template <class Visit>
  void for_each_run(Visit visit) {
    if (hull_.empty()) return;
    if (is_one_range())
      std::erase_if(starts_, [this](const Start& start) { return start.offset != hull_.begin; });
    std::ranges::sort(starts_, {}, &Start::offset);
    auto start = starts_.begin();
    for (emulator::ByteRange run = run_from(0); !run.empty(); run = run_from(run.end)) {
      while (start != starts_.end() && start->offset < run.begin) ++start;
      visit(run, start != starts_.end() && start->offset == run.begin ? start->site : first_site_);
    }
  }

  void clear() {
    if (!hull_.empty()) *this = {};
  }

 private:
  struct Start {
    uint32_t offset;
    uint32_t site;
  };

  bool is_one_range() const { return !flags_ || flagged_ == hull_.size(); }
  /// It is true at least if neither that byte nor the one before has been touched.
  bool starts_run(uint32_t offset) const {
    if (!flags_) return offset < hull_.begin;
    const uint64_t word = flags_.word_of(offset);
    return ((word | word << 1) >> offset % 64 & 1) == 0;
  }
  /// It gives how many of the bytes are new.
  uint32_t flag_lane(uint32_t offset, uint32_t bytes, uint32_t site) {
    uint64_t& word = flags_.word_of(offset);
    const uint64_t added = (~uint64_t{0} >> (64 - bytes)) << offset % 64 & ~word;
    if (added == 0) return 0;
    if (site != first_site_ && starts_run(offset)) starts_.push_back({offset, site});
    word |= added;
    return std::popcount(added);
  }
  void make_flags(emulator::MemoryMeter& meter);
  void add_lanes(emulator::MemoryMeter& meter, const emulator::AccessPattern& pattern, uint32_t site);
  static void flag_lanes(TouchedBytes& touched, const emulator::AccessPattern& pattern, uint32_t site);
  /// It is empty if no byte from `offset` on has been touched.
  emulator::ByteRange run_from(uint32_t offset) const;

  emulator::ByteRange hull_;
  uint32_t flagged_ = 0;
  uint32_t first_site_ = 0;
  emulator::ByteFlags flags_;
  std::vector<Start> starts_;  ///< It has the runs that some other site than the first has begun.
};

}  // namespace warpfuzz::checks
