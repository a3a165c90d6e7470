#include "backend/emulator/execution/bulk_access.hpp"

#include "backend/emulator/checks/hooks.hpp"

namespace warpfuzz::emulator {

BulkAccess::BulkAccess(Warp& warp, const Instruction& in, uint32_t lane, MemoryUse use)
    : warp_(warp), instruction_(in), lane_(lane), use_(use) {
  use_.bytes = kChunkBytes;
  use_.agent = in.memory.agent;
}

void BulkAccess::enter_page(uint64_t address, uint32_t width) {
  addresses_[lane_] = address;
  use_.spare_bytes = kChunkBytes - width;
  Access& access = access_.emplace(warp_, instruction_, use_, addresses_, kLaneBit[lane_]);
  if (use_.space == ptx::Space::Global) access.use.space = use_.space;
  access.next();
  offset_ = access.offsets[lane_];
  page_start_ = address - offset_;
  valid_ = access.is_visible_to_others() ? access.valid : ByteRange{};
  Page* const page = access.is_visible_to_others() ? access.page : nullptr;
  if (parts_.empty() || parts_.back().page != page || parts_.back().width != width)
    parts_.push_back({page, width});
  parts_.back().chunks.add(offset_);
}

void BulkAccess::store(const std::byte* bytes, const BulkAccess& source, uint32_t loaded, bool combines) {
  const uint32_t width = parts_.back().width;
  const uint32_t unset_before = unset_bytes();
  const bool brings_unset = loaded != 0 && (source.unset_bytes() & low_bits(loaded)) != 0;
  const bool changes = std::memcmp(data(), bytes, width) != 0;
  std::memcpy(data(), bytes, width);
  Launch& launch = *warp_.launch;
  launch.changes += changes ? 1 : 0;
  launch.had_effect |= access_->space == ptx::Space::Global && (changes || unset_before != 0 || brings_unset);
  if (unset_before != 0 && !combines) access_->page->unset.put(offset_, width, 0);
  if (brings_unset || (combines && unset_before != 0))
    hooks::on_unset_bytes_copied(source.access(), source.offset(), *access_, offset_, loaded, combines);
}

void BulkAccess::finish(const checks::Completion& completion) {
  for (const checks::PageChunks& part : parts_) {
    if (part.page != nullptr) hooks::on_bulk_access(warp_, instruction_, lane_, use_, part, completion);
  }
}

}  // namespace warpfuzz::emulator
