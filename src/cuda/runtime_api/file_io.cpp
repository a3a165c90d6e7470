// The C library's input and output, for a program under `warpfuzz run`. A system call does not fault on a
// page that a checker has closed, but fails with EFAULT, though its own bytes may be free to use. So what may
// be pinned or managed memory goes through a copy, and the checkers judge that copy as any other host access.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/types.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <span>

#include "device/memory/host_arena.hpp"

/// Defines the C function `symbol`, in which `next` is the one that it hides. It has another name in C++,
/// since the C library's headers may define that one inline.
#define WARPFUZZ_WRAP(Result, symbol, parameters, call)                                                \
  Result wrapped_##symbol parameters __asm__(#symbol);                                                 \
  Result wrapped_##symbol parameters {                                                                 \
    static const auto next = reinterpret_cast<decltype(&wrapped_##symbol)>(dlsym(RTLD_NEXT, #symbol)); \
    return call;                                                                                       \
  }

namespace warpfuzz::runtime_api {

using device::may_be_in_a_view;

namespace {

/// A signal handler may make one, so it is not from `malloc`.
class Buffer {
 public:
  /// There is none for zero bytes, or if the system has no room.
  explicit Buffer(size_t size) : size_(size) {
    if (is_mapping()) {
      data_ = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    } else if (size != 0) {
      data_ = small_.data();
    }
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    if (exists() && is_mapping()) munmap(data_, size_);
  }

  bool exists() const { return data_ != MAP_FAILED; }
  char* data() const { return static_cast<char*>(data_); }

 private:
  /// Direct I/O needs aligned pages, and moves at least one sector.
  static constexpr size_t kSectorBytes = 512;

  bool is_mapping() const { return size_ >= kSectorBytes; }

  void* data_ = MAP_FAILED;
  size_t size_;
  mutable std::array<char, kSectorBytes> small_;
};

/// `transfer(bytes)` fills up to `size` bytes, and returns how many or a negative number.
template <class Transfer>
auto input(void* to, size_t size, const Transfer& transfer) {
  const Buffer buffer(may_be_in_a_view(to, size) ? size : 0);
  if (!buffer.exists()) return transfer(to);
  const auto filled = transfer(buffer.data());
  if (filled > 0) std::memcpy(to, buffer.data(), filled);
  return filled;
}

/// It counts in bytes, so that the start of an incomplete item arrives too.
size_t input_items(size_t (*next)(void*, size_t, size_t, void*), void* to, size_t size, size_t count,
                   void* file) {
  if (!may_be_in_a_view(to, size * count)) return next(to, size, count, file);
  return input(to, size * count, [&](void* bytes) { return next(bytes, 1, size * count, file); }) / size;
}

template <class Transfer>
auto output(const void* from, size_t size, const Transfer& transfer) {
  const Buffer buffer(may_be_in_a_view(from, size) ? size : 0);
  return transfer(buffer.exists() ? std::memcpy(buffer.data(), from, size) : from);
}

/// `std::ofstream` writes a large array in this way.
ssize_t gather(ssize_t (*next)(int, const iovec*, int), int file, const iovec* first, int count) {
  const std::span parts(first, count > 0 && count <= IOV_MAX ? count : 0);
  const auto needs_copy = [](const iovec& part) { return may_be_in_a_view(part.iov_base, part.iov_len); };
  size_t size = 0;
  for (const iovec& part : parts) size += part.iov_len;
  const Buffer buffer(std::ranges::any_of(parts, needs_copy) ? size : 0);
  if (!buffer.exists()) return next(file, first, count);
  char* end = buffer.data();
  for (const iovec& part : parts)
    end = std::copy_n(static_cast<const char*>(part.iov_base), part.iov_len, end);
  const iovec whole = {buffer.data(), size};
  return next(file, &whole, 1);
}

}  // namespace

WARPFUZZ_WRAP(ssize_t, read, (int file, void* to, size_t size),
              input(to, size, [&](void* bytes) { return next(file, bytes, size); }))
WARPFUZZ_WRAP(ssize_t, pread, (int file, void* to, size_t size, off_t at),
              input(to, size, [&](void* bytes) { return next(file, bytes, size, at); }))
WARPFUZZ_WRAP(ssize_t, pread64, (int file, void* to, size_t size, off64_t at),
              input(to, size, [&](void* bytes) { return next(file, bytes, size, at); }))
WARPFUZZ_WRAP(size_t, fread, (void* to, size_t size, size_t count, void* file),
              input_items(next, to, size, count, file))

WARPFUZZ_WRAP(ssize_t, write, (int file, const void* from, size_t size),
              output(from, size, [&](const void* bytes) { return next(file, bytes, size); }))
WARPFUZZ_WRAP(ssize_t, pwrite, (int file, const void* from, size_t size, off_t at),
              output(from, size, [&](const void* bytes) { return next(file, bytes, size, at); }))
WARPFUZZ_WRAP(ssize_t, pwrite64, (int file, const void* from, size_t size, off64_t at),
              output(from, size, [&](const void* bytes) { return next(file, bytes, size, at); }))
WARPFUZZ_WRAP(size_t, fwrite, (const void* from, size_t size, size_t count, void* file),
              output(from, (size * count), [&](const void* bytes) { return next(bytes, size, count, file); }))
WARPFUZZ_WRAP(ssize_t, writev, (int file, const iovec* parts, int count), gather(next, file, parts, count))

}  // namespace warpfuzz::runtime_api
