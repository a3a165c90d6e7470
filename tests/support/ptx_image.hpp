#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace warpfuzz::testing {

/// Builds fat binaries as nvcc does, so that tests can hand PTX text to a back end.
class PtxImage {
 public:
  struct Entry {
    std::string_view payload;
    int32_t architecture = 80;
    uint16_t kind = 1;  ///< 1 is PTX and 2 is machine code.
    uint64_t flags = 0;
    uint64_t plain_bytes = 0;
  };

  explicit PtxImage(std::string_view text) : PtxImage(std::vector<Entry>{{text}}) {}

  explicit PtxImage(const std::vector<Entry>& entries) : bytes_(kImageHeaderBytes) {
    for (const Entry& entry : entries) append(entry);
    put(0, uint32_t{0xba55ed50});
    put(6, uint16_t{kImageHeaderBytes});
    put(8, uint64_t{bytes_.size() - kImageHeaderBytes});
    wrapper_.image = bytes_.data();
  }
  PtxImage(const PtxImage&) = delete;
  PtxImage& operator=(const PtxImage&) = delete;

  const std::vector<std::byte>& bytes() const { return bytes_; }
  /// What `__cudaRegisterFatBinary` would be given.
  const void* wrapper() const { return &wrapper_; }

 private:
  static constexpr size_t kImageHeaderBytes = 16;
  static constexpr size_t kEntryHeaderBytes = 64;

  template <class T>
  void put(size_t offset, T value) {
    std::memcpy(&bytes_[offset], &value, sizeof value);
  }

  void append(const Entry& entry) {
    const size_t start = bytes_.size();
    const size_t padded = (entry.payload.size() + 8) / 8 * 8;
    bytes_.resize(start + kEntryHeaderBytes + padded);
    put(start, entry.kind);
    put(start + 4, uint32_t{kEntryHeaderBytes});
    put(start + 8, uint64_t{padded});
    put(start + 16, static_cast<uint32_t>(entry.payload.size()));
    put(start + 28, entry.architecture);
    put(start + 40, entry.flags);
    put(start + 56, entry.plain_bytes);
    std::memcpy(&bytes_[start + kEntryHeaderBytes], entry.payload.data(), entry.payload.size());
  }

  std::vector<std::byte> bytes_;
  struct {
    uint32_t magic = 0x466243b1;
    uint32_t version = 1;
    const std::byte* image = nullptr;
    const void* linked_images = nullptr;
  } wrapper_;
};

}  // namespace warpfuzz::testing
