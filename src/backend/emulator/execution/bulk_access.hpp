#pragma once

#include <optional>
#include <vector>

#include "backend/emulator/checks/async_history.hpp"
#include "backend/emulator/execution/access.hpp"

namespace warpfuzz::emulator {

/// One side of a bulk copy, or one factor of a `wgmma`. It is taken in chunks of 16 aligned bytes, each of
/// which is held to bounds as an `Access` is, and the checkers hear of it as a whole.
class BulkAccess {
 public:
  /// `use.space` is the state space that its addresses must lie in.
  BulkAccess(Warp& warp, const Instruction& in, uint32_t lane, MemoryUse use);
  BulkAccess(const BulkAccess&) = delete;
  BulkAccess& operator=(const BulkAccess&) = delete;

  /// Moves on to the first `width` bytes of the chunk at a generic address.
  void go_to(uint64_t address, uint32_t width = kChunkBytes) {
    const uint64_t offset = address - page_start_;
    if (offset % kChunkBytes != 0 || offset < valid_.begin || offset > kPageBytes ||
        offset + width > valid_.end || width != parts_.back().width) [[unlikely]] {
      return enter_page(address, width);
    }
    offset_ = offset;
    parts_.back().chunks.add(offset_);
  }

  const Access& access() const { return *access_; }
  uint32_t offset() const { return offset_; }
  std::byte* data() const { return access_->page->data + offset_; }
  /// Gives a bit for each byte of the chunk that nothing has written.
  uint32_t unset_bytes() const { return access_->page->unset.get(offset_, parts_.back().width); }

  /// Stores the current chunk. Its first `loaded` bytes are as unset as those of the source's chunk; if it
  /// `combines` them with the old ones, those count too.
  void store(const std::byte* bytes, const BulkAccess& source, uint32_t loaded, bool combines);
  void finish(const checks::Completion& completion);

 private:
  void enter_page(uint64_t address, uint32_t width);

  Warp& warp_;
  const Instruction& instruction_;
  uint32_t lane_;
  MemoryUse use_;
  Lanes<uint64_t> addresses_{};
  std::optional<Access> access_;
  uint64_t page_start_ = 0;
  ByteRange valid_;
  uint32_t offset_ = 0;
  std::vector<checks::PageChunks> parts_;
};

}  // namespace warpfuzz::emulator
