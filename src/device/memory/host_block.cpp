#include "device/memory/host_block.hpp"

#include <sys/mman.h>

#include "device/checks/faults.hpp"

namespace warpfuzz::device {
namespace {

uint64_t pages_for(uint64_t size) { return (size + page_size() - 1) / page_size(); }

}  // namespace

std::unique_ptr<HostBlock> HostBlock::allocate(HostArena& arena, uint64_t size, MemoryKind kind,
                                               unsigned flags) {
  constexpr uint64_t kMaxSize = uint64_t{1} << 40;
  if (size > kMaxSize) return nullptr;
  const uint64_t mapped_size = (pages_for(size) + 1) * page_size();
  HostArena::Pages pages = arena.take(mapped_size);
  if (pages.mapping == nullptr) return nullptr;
  std::unique_ptr<HostBlock> block = borrow(pages.mapping->view() + pages.offset, size, flags, kind);
  block->backing_ = pages.mapping->backing() + pages.offset;
  block->pages_ = std::move(pages);
  block->mapped_size_ = mapped_size;
  return block;
}

std::unique_ptr<HostBlock> HostBlock::borrow(void* memory, uint64_t size, unsigned flags, MemoryKind kind) {
  std::unique_ptr<HostBlock> block(new HostBlock);
  block->kind_ = kind;
  block->base_ = reinterpret_cast<DeviceAddress>(memory);
  block->backing_ = static_cast<std::byte*>(memory);
  block->size_ = block->mapped_size_ = size;
  block->flags_ = flags;
  return block;
}

/// Closed pages among open ones would count as a mapping of their own.
HostBlock::~HostBlock() {
  if (pages_.mapping.use_count() > 1) set_open(base_, mapped_end(), true);
}

void HostBlock::guard(DeviceAddress begin, DeviceAddress end) {
  guards_by_page_.resize(pages_for(size_));
  for (uint64_t page = (begin - base_) / page_size(); page < pages_for(end - base_); ++page)
    ++guards_by_page_[page];
  set_open(begin, end, false);
}

void HostBlock::unguard(DeviceAddress begin, DeviceAddress end) {
  const uint64_t end_page = pages_for(end - base_);
  uint64_t first_free = (begin - base_) / page_size();
  for (uint64_t page = first_free; page <= end_page; ++page) {
    if (page < end_page && --guards_by_page_[page] == 0) continue;
    if (first_free < page) set_open(base_ + first_free * page_size(), base_ + page * page_size(), true);
    first_free = page + 1;
  }
}

bool HostBlock::is_guarded(DeviceAddress address) const {
  const uint64_t page = (address - base_) / page_size();
  return page < guards_by_page_.size() && guards_by_page_[page] != 0;
}

void HostBlock::set_open(DeviceAddress begin, DeviceAddress end, bool open) const {
  if (!open) catch_faults();
  const DeviceAddress first_page = begin / page_size() * page_size();
  mprotect(reinterpret_cast<void*>(first_page), end - first_page, open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void HostBlock::free() {
  pages_.mapping->discard(pages_.offset, mapped_size_);
  set_open(base_, mapped_end(), false);
  backing_ = nullptr;
  guards_by_page_ = {};
}

}  // namespace warpfuzz::device
