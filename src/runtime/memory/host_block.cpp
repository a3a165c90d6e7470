#include "runtime/memory/host_block.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "runtime/checks/faults.hpp"

namespace warpfuzz::runtime {
namespace {

uint64_t pages_for(uint64_t size) { return (size + page_size() - 1) / page_size(); }

}  // namespace

uint64_t page_size() {
  static const auto size = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  return size;
}

std::unique_ptr<HostBlock> HostBlock::map(uint64_t size, MemoryKind kind, unsigned flags) {
  constexpr uint64_t kMaxSize = uint64_t{1} << 40;
  if (size > kMaxSize) return nullptr;
  const uint64_t mapped_size = (pages_for(size) + 1) * page_size();
  void* view =
      mmap(nullptr, mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (view == MAP_FAILED) return nullptr;
  // An old size of zero asks for a second mapping of the same pages.
  void* backing = mremap(view, 0, mapped_size, MREMAP_MAYMOVE);
  if (backing == MAP_FAILED) {
    munmap(view, mapped_size);
    return nullptr;
  }
  std::unique_ptr<HostBlock> block = borrow(view, size, flags, kind);
  block->backing_ = static_cast<std::byte*>(backing);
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

HostBlock::~HostBlock() {
  if (is_borrowed()) return;
  if (!is_freed()) munmap(backing_, mapped_size_);
  munmap(reinterpret_cast<void*>(base_), mapped_size_);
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
  catch_faults();
  munmap(backing_, mapped_size_);
  backing_ = nullptr;
  guards_by_page_ = {};
  constexpr int kReplace = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  if (mmap(reinterpret_cast<void*>(base_), mapped_size_, PROT_NONE, kReplace, -1, 0) == MAP_FAILED) {
    set_open(base_, mapped_end(), false);
  }
}

}  // namespace warpfuzz::runtime
