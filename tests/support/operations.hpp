#pragma once

#include "backend/backend.hpp"

/// These let a test use a back end with no device core, one operation after the other.
namespace warpfuzz::testing {

inline Ticket next_ticket() {
  static uint64_t last_tick = 0;
  return {1, ++last_tick};
}

/// Runs a kernel to its end. Nothing else runs, so one that is stuck waiting is a `hang`.
inline OperationResult launch(Backend& backend, const LaunchRequest& request) {
  const Ticket ticket = next_ticket();
  OperationResult result = backend.submit(ticket, request, {});
  while (result.status == LaunchStatus::Suspended) {
    const uint64_t executed = result.warp_instructions;
    std::optional<OperationResult> next = backend.resume(ticket, Resume::Anyway);
    result = next ? std::move(*next) : backend.report_deadlock({&ticket, 1}, {});
    result.warp_instructions += executed;
  }
  return result;
}

inline void fill(Backend& backend, DeviceAddress to, std::byte value, uint64_t size) {
  backend.submit(next_ticket(), FillRequest{{to}, {size}, std::to_integer<uint32_t>(value)}, {});
}

inline void download(Backend& backend, std::span<std::byte> to, DeviceAddress from) {
  const Pitched host = {
      .base = reinterpret_cast<DeviceAddress>(to.data()), .host = to.data(), .is_pageable = true};
  if (!to.empty()) backend.submit({}, CopyRequest{host, {from}, {to.size()}}, {});
}

inline void copy(Backend& backend, DeviceAddress to, DeviceAddress from, uint64_t size) {
  backend.submit(next_ticket(), CopyRequest{{to}, {from}, {size}}, {});
}

}  // namespace warpfuzz::testing
