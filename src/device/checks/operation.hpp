#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "device/reporter.hpp"
#include "device/streams/timelines.hpp"

namespace warpfuzz::runtime {

/// A copy, memset, launch or stream-ordered allocation that has been executed, as the stream checkers
/// remember it.
struct Operation {
  Moment moment;
  Call call;
  std::string_view stream;  ///< A literal such as "the legacy default stream".
  std::optional<KernelId> kernel;
};
using SharedOperation = std::shared_ptr<const Operation>;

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

/// Such as "a write by cudaMemsetAsync in the legacy default stream".
std::string describe(Backend& backend, const Access& access);
/// Such as "byte 16 of the 400-byte allocation from cudaMalloc".
std::string describe_byte(Backend& backend, DeviceAddress address);

/// Adds the place of the access, and for a kernel that of the launch too. `prefix` is such as "earlier ".
void add_access_sites(Backend& backend, const Access& access, std::string_view prefix, Finding& finding);
/// Names the allocation that holds `address`, and adds the place where it was made.
void add_origin_site(Backend& backend, DeviceAddress address, Finding& finding);

}  // namespace warpfuzz::runtime
