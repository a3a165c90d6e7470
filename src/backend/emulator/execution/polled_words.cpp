#include "backend/emulator/execution/polled_words.hpp"

#include <algorithm>
#include <cstring>

#include "backend/emulator/execution/access.hpp"

namespace warpfuzz::emulator {
namespace {

uint64_t word_at(const std::byte* data, uint32_t bytes) {
  uint64_t value = 0;
  std::memcpy(&value, data, bytes);
  return value;
}

}  // namespace

void PolledWords::collect(const Access& access) {
  in_host_memory_ |= access.page->always_set;
  const uint32_t bytes = std::min<uint32_t>(access.use.bytes, sizeof(uint64_t));
  for (const uint32_t lane : each_lane(access.lanes)) {
    for (uint32_t offset = 0; offset < access.use.bytes && words_.size() < kMaxWords; offset += bytes) {
      const std::byte* data = access.data(lane) + offset;
      Word& word = words_[data];
      if (word.bytes >= bytes) continue;
      word = {word_at(data, bytes), bytes, access.page->always_set};
      settled_rounds_ = 0;
    }
  }
}

void PolledWords::end_round(bool was_quiet) {
  if (!was_quiet && is_collecting_) *this = {};
  is_collecting_ = was_quiet;
  settled_rounds_ += was_quiet ? 1 : 0;
}

void PolledWords::accept_own_stores() {
  for (auto& [data, word] : words_) {
    if (!word.is_hosts) word.value = word_at(data, word.bytes);
  }
}

bool PolledWords::have_changed() const {
  return std::ranges::any_of(
      words_, [](const auto& word) { return word_at(word.first, word.second.bytes) != word.second.value; });
}

}  // namespace warpfuzz::emulator
