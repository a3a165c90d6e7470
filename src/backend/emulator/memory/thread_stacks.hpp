#pragma once

#include "backend/emulator/memory/page.hpp"

namespace warpfuzz::emulator {

/// The local memory of one warp: 32 stacks side by side in one page, which grows with the deepest call.
class ThreadStacks {
 public:
  Page& page() { return page_; }
  uint32_t position(uint32_t lane, uint32_t stack_offset) const { return lane * stride_ + stack_offset; }

  /// Gives `lanes` fresh, unwritten stack from `begin` up to `end`.
  void open_frame(MemoryMeter& meter, LaneMask lanes, uint32_t begin, uint32_t end);
  /// Copies within one lane's stack. Unset bytes stay unset.
  void copy(uint32_t lane, uint32_t to, uint32_t from, uint32_t size);

 private:
  void grow(MemoryMeter& meter, uint32_t bytes);

  Page page_;
  uint32_t stride_ = 0;
};

}  // namespace warpfuzz::emulator
