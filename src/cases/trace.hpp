#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "cases/digest.hpp"

namespace warpfuzz {

/// Bytes that another process can read after the writer has died at any moment.
template <size_t kCapacity>
class AppendBuffer {
 public:
  /// Returns false, and changes nothing, if there is no room.
  bool append(std::string_view bytes) {
    const size_t size = size_.load(std::memory_order_relaxed);
    if (size + bytes.size() > kCapacity) return false;
    bytes.copy(bytes_.data() + size, bytes.size());
    size_.store(size + bytes.size(), std::memory_order_release);
    return true;
  }
  void clear() { size_.store(0, std::memory_order_release); }
  std::string_view view() const {
    const size_t size = size_.load(std::memory_order_acquire);
    return {bytes_.data(), size <= kCapacity ? size : 0};
  }

 private:
  std::atomic<size_t> size_ = 0;
  std::array<char, kCapacity> bytes_;
};

/// The current case, written as it is drawn. It holds no pointers, so it can live in shared memory.
struct Trace {
  static constexpr size_t kMaxChoiceBytes = size_t{1} << 20;
  static constexpr size_t kMaxDepth = 1000;  ///< Spans may nest this deep.
  static constexpr size_t kInputDataBytes = size_t{1} << 21;

  Digest digest;
  uint64_t digested_bytes = 0;  ///< They stand for the work that generators and oracles do on the host.
  AppendBuffer<kMaxChoiceBytes> choices;      ///< `encode_choice` writes these.
  AppendBuffer<size_t{1} << 16> notes;        ///< Each note is a line.
  AppendBuffer<size_t{1} << 18> wrong_cells;  ///< `encode_wrong_cells` writes these.
  AppendBuffer<kInputDataBytes> input_data;   ///< `encode_named_input` writes these.
  AppendBuffer<kMaxChoiceBytes> fit_events;   ///< `encode_fit_event` writes these.
};

}  // namespace warpfuzz
