#include "device/memory/host_arena.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace warpfuzz::device {
namespace {

constexpr uint64_t kSharedMappingBytes = uint64_t{8} << 20;
constexpr uint64_t kMaxSharingBytes = kSharedMappingBytes / 32;

// Every view so far has lain between these.
constinit std::atomic<uintptr_t> views_begin = UINTPTR_MAX;
constinit std::atomic<uintptr_t> views_end = 0;

}  // namespace

uint64_t page_size() {
  static const auto size = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  return size;
}

std::shared_ptr<DoubleMapping> DoubleMapping::make(uint64_t size) {
  void* view = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (view == MAP_FAILED) return nullptr;
  // An old size of zero asks for a second mapping of the same pages.
  void* backing = mremap(view, 0, size, MREMAP_MAYMOVE);
  if (backing == MAP_FAILED) {
    munmap(view, size);
    return nullptr;
  }
  views_begin = std::min(views_begin.load(), reinterpret_cast<uintptr_t>(view));
  views_end = std::max(views_end.load(), reinterpret_cast<uintptr_t>(view) + size);
  return std::make_shared<DoubleMapping>(static_cast<std::byte*>(view), static_cast<std::byte*>(backing),
                                         size);
}

DoubleMapping::~DoubleMapping() {
  if (backing_ != nullptr) munmap(backing_, size_);
  munmap(view_, size_);
}

/// Some sandboxes cannot remove part of a mapping. Its memory then goes with the whole.
void DoubleMapping::discard(uint64_t offset, uint64_t size) {
  constexpr int kReplace = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  if (size == size_ && mmap(view_, size_, PROT_NONE, kReplace, -1, 0) != MAP_FAILED) {
    munmap(backing_, size_);
    backing_ = nullptr;
  } else if (!is_inherited()) {
    madvise(backing_ + offset, size, MADV_REMOVE);
  }
}

HostArena::Pages HostArena::take(uint64_t size) {
  if (size > kMaxSharingBytes) return {DoubleMapping::make(size)};
  if (unused_.mapping == nullptr || size > kSharedMappingBytes - unused_.offset ||
      unused_.mapping->is_inherited())
    unused_ = {DoubleMapping::make(kSharedMappingBytes)};
  Pages taken = unused_;
  unused_.offset += size;
  return taken;
}

bool may_be_in_a_view(const void* begin, size_t size) {
  const auto first = reinterpret_cast<uintptr_t>(begin);
  return size != 0 && first < views_end && first + size > views_begin;
}

}  // namespace warpfuzz::device
