#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "device/checks/faults.hpp"
#include "device/reporter.hpp"
#include "device/streams/pending_work.hpp"

namespace warpfuzz::device {

/// Work that has been given its place in a queue, as the stream checkers remember it.
struct Operation {
  enum class Kind : uint8_t {
    Kernel,
    Transfer,    ///< A copy or a memset.
    Allocation,  ///< The start of a stream-ordered allocation.
    HostFree,    ///< `cudaFree` of such an allocation, which is in no stream.
    Other,
  };

  Kind kind = Kind::Other;
  Ticket ticket;
  Clock clock;  ///< It covers the operation and all that happens before it.
  Call call;
  std::string_view stream;  ///< A literal such as "the legacy default stream".
  int device = 0;
  bool is_in_legacy_stream = false;
  std::optional<KernelId> kernel;
  bool is_suspended = false;
  int suspensions = 0;
  bool was_deferred = false;       ///< It was executed only after its call had returned.
  bool may_set_flag = false;       ///< It is a copy of a word, or a memset that makes one nonzero.
  std::vector<Ticket> overlapped;  ///< This is `StreamPosition::overlapped`.
  bool starts_dependents = false;

  bool was_suspended() const { return suspensions != 0; }
};
using SharedOperation = std::shared_ptr<Operation>;

/// What an operation did to some bytes.
struct Access {
  SharedOperation operation;
  AccessKind kind = AccessKind::Read;
  uint32_t site = 0;
};

inline bool is_write(AccessKind kind) { return kind == AccessKind::Write || kind == AccessKind::AtomicWrite; }
inline bool is_atomic(AccessKind kind) {
  return kind == AccessKind::AtomicRead || kind == AccessKind::AtomicWrite;
}

/// Such as "kernel fill in a blocking stream".
std::string describe(Backend& backend, const Operation& operation);
/// Such as "a write by cudaMemsetAsync in the legacy default stream".
std::string describe(Backend& backend, const Access& access);
/// Such as "byte 16 of the 400-byte allocation from cudaMalloc".
std::string describe_byte(Backend& backend, DeviceAddress address);

/// Adds the place of the access, and for a kernel that of the launch too. `prefix` is such as "earlier ".
void add_access_sites(Backend& backend, const Access& access, std::string_view prefix, Finding& finding);
/// Names the allocation that holds `address`, and adds the place where it was made.
void add_origin_site(Backend& backend, DeviceAddress address, Finding& finding);

/// The finding for a host access to bytes that a pending operation writes.
Finding host_race(Backend& backend, const Access& pending, const HostFault& fault);

}  // namespace warpfuzz::device
