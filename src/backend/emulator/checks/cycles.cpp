#include "backend/emulator/checks/cycles.hpp"

#include <algorithm>

#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "support/random.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

constexpr uint32_t kLapsOfACycle = 16;
// These keep the watches to a few percent of the time of a loop that does end.
constexpr uint64_t kAgePerWatchedInstruction = 16;
constexpr uint64_t kAgePerEntry = 4096;
constexpr size_t kWordsPerEntry = 16;

}  // namespace

void CycleDetector::on_backward_branch(Warp& warp, const Instruction& branch) {
  Laps& laps = laps_[&warp];
  laps.loop.note(warp, branch);
  if (laps.loop.branch != &branch) return;
  const std::vector<uint32_t> state =
      state_at(warp, branch, sees_all_ ? Bearing::OnlyCounts : Bearing::OnlyStored);
  const uint64_t hash =
      hash_with(reinterpret_cast<uintptr_t>(&warp), state.data(), state.size() * sizeof state[0]);
  has_news_ |= states_.insert(hash).second;
  whole_ += hash - std::exchange(laps.state, hash);
  if (anchor_ == &warp && whole_ == whole_at_anchor_) ++recurrences_;
  if (anchor_ == nullptr) {
    anchor_ = &warp;
    whole_at_anchor_ = whole_;
  }
  ++laps.count;
  if (states_.size() > max_entries_) stop_watching();
}

void CycleDetector::note(const Access& access, LaneMask lanes, bool steers, bool holds_hidden_state) {
  constexpr uint32_t kWordBytes = 4;
  for (const uint32_t lane : each_lane(lanes)) {
    const uint32_t first = access.offsets[lane];
    for (uint32_t at = first - first % kWordBytes; at < std::min(first + access.use.bytes, access.page->end);
         at += kWordBytes) {
      const auto address = reinterpret_cast<uintptr_t>(access.page->data + at);
      Word& word = words_[address];
      has_news_ |= steers && !word.steers;
      word.steers |= steers;
      word.holds_hidden_state |= holds_hidden_state;
      if (word.steers && word.holds_hidden_state) return stop_watching();
      const uint64_t hash = word.steers ? hash_with(address, access.page->data + at,
                                                    std::min(kWordBytes, access.page->end - at))
                                        : 0;
      whole_ += hash - std::exchange(word.hash, hash);
    }
  }
  if (words_.size() > max_entries_ * kWordsPerEntry) stop_watching();
}

void CycleDetector::on_load(const Access& access) {
  if (!sees_all_ && access.instruction.bearing == Bearing::Steers) note(access, access.lanes, true, false);
}

void CycleDetector::on_store(const Access& access, LaneMask stored) {
  note(access, stored, sees_all_, !sees_all_ && access.instruction.stores_hidden_state);
}

void CycleDetector::stop_watching() {
  instructions_left_ = 0;
  laps_ = {};
  states_ = {};
  words_ = {};
}

bool CycleDetector::have_all_repeated(Launch& launch) {
  const auto has_repeated = [this](const Warp& warp) {
    const Laps& laps = laps_[&warp];
    return laps.count >= kLapsOfACycle || (warp.executed == laps.executed_at_news && warp.ready_lanes() == 0);
  };
  return std::ranges::all_of(
      launch.resident, [&](const auto& block) { return std::ranges::all_of(block->warps(), has_repeated); });
}

bool CycleDetector::judge_round(Launch& launch, uint64_t age) {
  const uint64_t last_age = std::exchange(age_, age);
  has_found_one_ = false;
  if (age < last_age) *this = {};
  if (is_watching() && age - last_age >= instructions_left_) stop_watching();
  if (is_watching()) {
    instructions_left_ -= age - last_age;
  } else if (age >= next_watch_at_) {
    next_watch_at_ = 2 * age;
    instructions_left_ = age / kAgePerWatchedInstruction;
    max_entries_ = age / kAgePerEntry;
    has_news_ = true;
    sees_all_ = !sees_all_;
  } else {
    return false;
  }
  rounds_without_news_ = std::exchange(has_news_, false) ? 0 : rounds_without_news_ + 1;
  has_found_one_ = rounds_without_news_ != 0 && recurrences_ >= kLapsOfACycle && have_all_repeated(launch);
  if (rounds_without_news_ != 0 && !has_found_one_) return false;
  anchor_ = nullptr;
  recurrences_ = 0;
  for (const std::unique_ptr<Block>& block : launch.resident) {
    for (Warp& warp : block->warps()) {
      Laps& laps = laps_[&warp];
      if (has_found_one_) warp.records.loops.outermost = laps.count != 0 ? laps.loop : OutermostLoop{};
      laps = {.loop = laps.loop, .state = laps.state, .executed_at_news = warp.executed};
    }
  }
  return has_found_one_;
}

}  // namespace warpfuzz::checks
