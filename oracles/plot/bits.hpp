#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

/// Strings of bits, most significant first.
namespace oracles::plot {

__extension__ using Wide = unsigned __int128;

/// Writes into bytes that start as zero.
class BitWriter {
 public:
  explicit BitWriter(std::span<uint8_t> bytes) : bytes_(bytes) {}

  /// The low `width` bits of `value`.
  void write(Wide value, unsigned width) {
    while (width != 0) {
      const unsigned room = 8 - position_ % 8;
      const unsigned taken = std::min(room, width);
      width -= taken;
      bytes_[position_ / 8] |= (static_cast<unsigned>(value >> width) % (1U << taken)) << (room - taken);
      position_ += taken;
    }
  }

  std::span<const uint8_t> written() const { return bytes_.first((position_ + 7) / 8); }

 private:
  std::span<uint8_t> bytes_;
  size_t position_ = 0;
};

class BitReader {
 public:
  explicit BitReader(std::span<const uint8_t> bytes, size_t position = 0)
      : bytes_(bytes), position_(position) {}

  Wide read(unsigned width) {
    Wide value = 0;
    while (width != 0) {
      const unsigned left = 8 - position_ % 8;
      const unsigned taken = std::min(left, width);
      value = value << taken | (bytes_[position_ / 8] % (1U << left)) >> (left - taken);
      width -= taken;
      position_ += taken;
    }
    return value;
  }

 private:
  std::span<const uint8_t> bytes_;
  size_t position_;
};

}  // namespace oracles::plot
