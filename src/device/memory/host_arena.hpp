#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace warpfuzz::device {

uint64_t page_size();

/// Zeroed pages that are mapped twice, so that the program's view can be closed while the device works
/// through the other.
class DoubleMapping {
 public:
  /// It gives null if the system has no room.
  static std::shared_ptr<DoubleMapping> make(uint64_t size);
  DoubleMapping(std::byte* view, std::byte* backing, uint64_t size)
      : view_(view), backing_(backing), size_(size) {}
  DoubleMapping(const DoubleMapping&) = delete;
  DoubleMapping& operator=(const DoubleMapping&) = delete;
  ~DoubleMapping();

  std::byte* view() const { return view_; }
  std::byte* backing() const { return backing_; }
  /// A forked child shares the pages with its parent, and must neither hand them out nor discard them.
  bool is_inherited() const { return getpid() != process_; }
  /// Gives the memory of some pages back to the system. Their addresses in the view stay out of use.
  void discard(uint64_t offset, uint64_t size);

 private:
  std::byte* view_;
  std::byte* backing_;
  uint64_t size_;
  pid_t process_ = getpid();
};

/// Finds room for pinned and managed memory. A process may have only about 65,000 mappings, so small blocks
/// share one, which goes when the last of them does. No page is given out twice.
class HostArena {
 public:
  struct Pages {
    std::shared_ptr<DoubleMapping> mapping;  ///< It is null if the system has no room.
    uint64_t offset = 0;
  };

  /// `size` is in whole pages.
  Pages take(uint64_t size);

 private:
  Pages unused_;
};

/// Whether the range may hold pages of a `DoubleMapping`'s view. It takes no lock, so a signal handler may
/// ask.
bool may_be_in_a_view(const void* begin, size_t size);

}  // namespace warpfuzz::device
