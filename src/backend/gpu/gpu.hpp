#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "backend/backend.hpp"
#include "backend/gpu/card.hpp"
#include "backend/gpu/settings.hpp"

namespace warpfuzz::gpu {

inline constexpr const char* kDriverFile = "libcuda.so.1";

struct Options {
  Settings settings;
  std::string driver_file = kDriverFile;
  /// The watchdog's finding, on its own thread. Only the end of the process stops a kernel, so it must not
  /// return.
  std::function<void(const Finding&)> on_hang;
  /// Told when the host starts and stops waiting for the driver.
  std::function<void(bool waiting)> on_wait;
};

/// The context has ended, after a finding. Every later call that needs it throws this too.
struct DeviceLost {
  int error;  ///< A `cudaError_t`.
};

/// The card will not take a launch that its limits allow.
struct LaunchRejected {
  int error;  ///< A `cudaError_t`.
  std::string reason;
};

/// An operation's place in a queue. Ticks rise within a queue.
struct Point {
  uint64_t queue = 0;
  uint64_t tick = 0;
};

/// One side of a copy or memset.
struct Rows {
  DeviceAddress base = 0;
  uint64_t pitch = 0;
  bool pageable = false;
  bool on_device = false;  ///< The host cannot reach it.
};

/// How long the card was busy. Work that overlaps counts once.
struct DeviceTime {
  double kernel_seconds = 0;
  double copy_seconds = 0;  ///< Memsets included.
};

/// The moment at which a queue got somewhere.
using Stamp = std::shared_ptr<void>;

/// A back end on a real card. Unlike the emulator's, its launches, `copy_rows` and `fill_rows` only start
/// work, in the queue that was entered last, and queues overlap. Any call may throw `DeviceLost`; running out
/// of the card's memory is `MemoryCapExceeded`. An even schedule seed puts allocations at the end of their
/// mappings, and an odd one at the start.
class Gpu : public Backend {
 public:
  virtual const Card& card() const = 0;
  /// The bytes that were free when the card was opened.
  virtual uint64_t capacity() const = 0;

  /// The next operation is `point`. It follows the earlier ones of its queue, and `after`.
  virtual void enter(Point point, std::span<const Point> after) = 0;
  virtual void copy_rows(const Rows& to, const Rows& from, uint64_t width, uint64_t height) = 0;
  /// `width` is in bytes.
  virtual void fill_rows(const Rows& to, uint32_t value, uint32_t element_bytes, uint64_t width,
                         uint64_t height) = 0;
  /// An operation that only notes the time.
  virtual Stamp stamp() = 0;
  virtual double seconds_between(const Stamp& start, const Stamp& end) = 0;
  virtual void wait(std::span<const Point> points) = 0;

  /// Waits for all work, checks the canaries and the quarantine, and adds to the coverage.
  virtual DeviceTime end_case() = 0;
  /// Whether to measure `DeviceTime`, which slows small operations.
  virtual void set_timing(bool on) = 0;
  virtual void set_kernel_timeout(double seconds) = 0;

  /// Throws a `Refusal` that speaks of `what` if the settings rule managed memory out.
  virtual void require_managed_memory(std::string_view what) const = 0;
  /// Pass the address to `map_host` next. `release` frees it.
  virtual DeviceAddress allocate_managed(uint64_t size, bool attached_to_host) = 0;

  /// `limit` is a `cudaLimit`. False if the driver does not take the value.
  virtual bool set_limit(int limit, uint64_t value) = 0;
  virtual int registers_of(KernelId kernel) = 0;
  virtual int blocks_per_multiprocessor(KernelId kernel, int threads, uint64_t dynamic_shared_bytes) = 0;
};

/// Throws a `Refusal` if there is no driver or no such card.
std::unique_ptr<Gpu> make_gpu(BackendOptions backend, Options options);

}  // namespace warpfuzz::gpu
