#pragma once

#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <string>
#include <string_view>

#include "support/errors.hpp"

namespace warpfuzz {

static_assert(std::endian::native == std::endian::little, "as on every host that CUDA supports");

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr std::string_view kHicsrMagic = "Hi\001Compsd";

template <typename T>
void append_bytes(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// Reads a value at `offset`. The caller must have checked that the bytes are there.
template <typename T>
T value_at(std::string_view bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

/// Reads values one after another. Past the end it gives zeros, and `failed` becomes true.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  template <typename T>
  T read() {
    failed_ = failed_ || bytes_.size() < sizeof(T);
    if (failed_) return T{};
    const T value = value_at<T>(bytes_, 0);
    bytes_.remove_prefix(sizeof(T));
    return value;
  }
  std::string_view read_bytes(size_t size) {
    failed_ = failed_ || bytes_.size() < size;
    const std::string_view taken = bytes_.substr(0, failed_ ? 0 : size);
    bytes_.remove_prefix(taken.size());
    return taken;
  }
  size_t left() const { return bytes_.size(); }
  bool failed() const { return failed_; }

 private:
  std::string_view bytes_;
  bool failed_ = false;
};

[[noreturn]] inline void refuse_at_byte(const std::string& name, size_t offset, std::string_view mistake) {
  throw Refusal(fmt::format("{}: byte {}: {}", name, offset, mistake));
}

/// Refuses a file whose size is not the one that its header claims. `contents` words that claim.
inline void require_size(const std::string& name, size_t size, __uint128_t claimed,
                         std::string_view contents) {
  if (size == claimed) return;
  refuse_at_byte(
      name, size < claimed ? size : static_cast<size_t>(claimed),
      fmt::format("the file {}: its header claims {}, which makes {} bytes, and it has {}",
                  size < claimed ? "is cut short" : "goes on after its data", contents, claimed, size));
}

}  // namespace warpfuzz
