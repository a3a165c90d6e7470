#pragma once

#include <cstdint>
#include <memory>
#include <utility>

namespace warpfuzz::emulator {

/// Holds the memory that device work makes us keep below a cap. It counts, rather than asks the system, so
/// that whether a case fits is the same on every run. Only the `GrowthGuard`, a last resort, asks.
class MemoryMeter {
 public:
  explicit MemoryMeter(uint64_t cap) : cap_(cap) {}

  /// Throws `MemoryCapExceeded`, and then charges nothing.
  void charge(uint64_t bytes) {
    if (bytes > cap_ - used_) refuse();
    used_ += bytes;
  }
  void refund(uint64_t bytes) { used_ -= bytes; }
  uint64_t used() const { return used_; }
  uint64_t cap() const { return cap_; }
  /// Throws `MemoryCapExceeded`.
  [[noreturn]] void refuse() const;

 private:
  uint64_t cap_;
  uint64_t used_ = 0;
};

/// An uninitialised array that is charged to a meter while it lives.
template <class T>
class MeteredArray {
 public:
  MeteredArray() = default;
  MeteredArray(MemoryMeter& meter, size_t size) : elements_(allocate(meter, size), Release{&meter, size}) {}

  explicit operator bool() const { return elements_ != nullptr; }
  T* data() const { return elements_.get(); }
  size_t size() const { return elements_ ? elements_.get_deleter().size : 0; }
  T& operator[](size_t index) const { return elements_[index]; }

 private:
  struct Release {
    MemoryMeter* meter;
    size_t size;

    void operator()(T* elements) const {
      meter->refund(size * sizeof(T));
      delete[] elements;
    }
  };

  static T* allocate(MemoryMeter& meter, size_t size) {
    meter.charge(size * sizeof(T));
    return new T[size];
  }

  std::unique_ptr<T[], Release> elements_{nullptr, Release{nullptr, 0}};
};

}  // namespace warpfuzz::emulator
