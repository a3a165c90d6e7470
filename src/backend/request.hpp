#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "backend/allocation.hpp"
#include "model/sampling.hpp"

/// The operations that a back end takes, and what it says of them.
namespace warpfuzz {

enum class KernelId : uint32_t {};

/// A sequence of operations that run in order: a stream, or one branch of the graphs launched into a stream.
using QueueId = uint64_t;

/// An operation's place in its queue. Ticks start at 1, and rise across all queues.
struct Ticket {
  QueueId queue = 0;
  uint64_t tick = 0;

  bool operator==(const Ticket&) const = default;
};

/// A launch that the device core has already held against the device model's limits.
struct LaunchRequest {
  KernelId kernel{};
  LaunchShape shape;
  std::span<const std::byte> parameters;  ///< Laid out as `KernelInfo::parameters` says.
  uint64_t max_resident_blocks = 1;       ///< The whole device holds this many at once.
  bool cooperative = false;
  bool wants_footprint = false;
  /// The footprint may give plain stores as masks, since their values will not be compared range by range.
  bool masks_stores = false;
  /// If not, the kernel is merely executed: it gives no finding, and its bad accesses are dropped.
  bool checked = true;
  int device = 0;
  AccessMask access = kEveryDevice;
  std::optional<Dim3> cluster;  ///< It divides the grid.
  bool is_dependent = false;    ///< It may start before the kernel ahead of it has ended.
};

/// The size of a copy or memset, in rows of `width` bytes.
struct Extent {
  uint64_t width = 0;
  uint64_t height = 1;
  uint64_t depth = 1;

  bool empty() const { return width == 0 || height == 0 || depth == 0; }
};

/// One side of a copy or memset.
struct Pitched {
  DeviceAddress base = 0;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
  /// Where the host can use the bytes at `base` without a fault. It is null for device memory.
  std::byte* host = nullptr;
  bool is_pageable = false;
};

/// Calls `visit(offset in a, offset in b, size)` for each row, or for each slice if neither side has gaps.
template <class Visit>
void for_each_run(const Pitched& a, const Pitched& b, Extent extent, Visit visit) {
  if (a.row_pitch == extent.width && b.row_pitch == extent.width)
    extent = {extent.width * extent.height, 1, extent.depth};
  for (uint64_t z = 0; z < extent.depth; ++z) {
    for (uint64_t y = 0; y < extent.height; ++y) {
      visit(z * a.slice_pitch + y * a.row_pitch, z * b.slice_pitch + y * b.row_pitch, extent.width);
    }
  }
}

/// Each side lies within one live allocation, or is pageable. A pageable source is read before `submit`
/// returns.
struct CopyRequest {
  Pitched to;
  Pitched from;
  Extent extent;
};

struct FillRequest {
  Pitched to;
  Extent extent;
  uint32_t value = 0;
  uint32_t element_bytes = 1;
};

/// An operation that only notes when its queue reaches it.
struct TimestampRequest {};

using Request = std::variant<LaunchRequest, CopyRequest, FillRequest, TimestampRequest>;

enum class AccessKind : uint8_t { Read, Write, AtomicRead, AtomicWrite };

/// Bytes of global memory that a launch accessed. Volatile accesses count as atomic.
struct TouchedRange {
  DeviceAddress begin = 0;
  DeviceAddress end = 0;
  AccessKind kind = AccessKind::Read;
  uint32_t site = 0;  ///< One instruction that did so, for `Backend::access_stack`.
  /// With a `gap`, the range is stripes: `width` bytes that were accessed, then `gap` that were not, and so
  /// on until a last whole stripe. With a `mask`, each of its bits says whether `width` bytes were accessed,
  /// and the range may reach past its allocation. Memory that the host can reach
  /// comes in neither way.
  uint8_t width = 0;
  uint8_t gap = 0;
  uint64_t mask = 0;

  static constexpr uint64_t kMaskBits = 64;
};

/// Every status but the first three comes after a finding, and leaves a real context unusable.
enum class LaunchStatus : uint8_t {
  Completed,
  Suspended,  ///< The kernel waits for memory that only other work or the host can change.
  Abandoned,  ///< A fault that the user has accepted ended the kernel. Later launches can still be checked.
  IllegalAddress,
  MisalignedAddress,
  Assert,
  Trap,
  Hang,
};

/// How far the value of a dropped load, or of a block that was left out, has spread. It is followed as unset
/// bytes are, but gives no finding.
enum class Poison : uint8_t {
  None,
  Stored,   ///< It lies in device memory, as unset bytes.
  Escaped,  ///< It decided a branch or an address, or reached the host, so any result may be its effect.
};

/// Only `Backend::seconds_between` gives it a meaning.
struct Timestamp {
  uint64_t nanoseconds = 0;
  std::shared_ptr<void> event;
};

/// What is known of a suspended kernel.
struct Suspension {
  bool is_stuck = false;      ///< It provably repeats itself until the memory that it polls changes.
  bool awaits_host = false;   ///< The host can write some of that memory.
  bool fills_device = false;  ///< Its blocks leave no room for those of another kernel.
};

/// A page of pinned or managed memory as it was before a kernel's first atomic or volatile store to it.
struct PageBefore {
  DeviceAddress address = 0;
  std::vector<std::byte> bytes;
};

struct OperationResult {
  LaunchStatus status = LaunchStatus::Completed;
  uint64_t warp_instructions = 0;  ///< It counts those since the last result for this operation.
  Poison poison = Poison::None;
  /// It counts the launch if some blocks were left out. What those might have written is then poison.
  Sampling sampling;
  bool is_repeat =
      false;  ///< It was not run, since it would provably have done just what an earlier launch did.
  /// All that the kernel has touched. It comes when the kernel is first suspended, and when it ends.
  std::vector<TouchedRange> footprint;
  /// This is the part of a dependent kernel's footprint that `griddepcontrol.wait` does not hold back.
  std::vector<TouchedRange> early_footprint;
  bool starts_dependents = false;        ///< The kernel has let its dependents start before its end.
  bool waits_before_dependents = false;  ///< Its dependents cannot start before it has passed its own wait.
  bool signals_host = false;  ///< The kernel has made an atomic or volatile store to memory of the host.
  bool sets_host_flag =
      false;                  ///< One such store replaced the old value, as a signal does and a sum does not.
  bool has_set_flag = false;  ///< The kernel has made an atomic or volatile store to any global memory.
  std::vector<PageBefore> host_pages;
  Suspension suspension;
  Timestamp time;
};

}  // namespace warpfuzz
