#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace warpfuzz {

/// Counts the launches of which only some blocks have run.
struct Sampling {
  uint64_t launches = 0;
  uint64_t blocks_run = 0;
  uint64_t blocks_left_out = 0;

  Sampling& operator+=(const Sampling& other);
  /// Gives text such as " (2 sampled: 128 of 9,000 blocks ran)", or none if every launch was whole.
  std::string text() const;
};

/// The same counts, for other threads and processes to read.
class SharedSampling {
 public:
  void add(const Sampling& more);
  Sampling get() const { return {launches_, blocks_run_, blocks_left_out_}; }
  Sampling take() { return {launches_.exchange(0), blocks_run_.exchange(0), blocks_left_out_.exchange(0)}; }

 private:
  std::atomic<uint64_t> launches_ = 0;
  std::atomic<uint64_t> blocks_run_ = 0;
  std::atomic<uint64_t> blocks_left_out_ = 0;
};

}  // namespace warpfuzz
