#include "device/memory/transfers.hpp"

#include <algorithm>
#include <cstring>
#include "backend/gpu/settings.hpp"

namespace warpfuzz::device {
namespace {

/// From the first byte to the last, or the greatest value if that overflows.
uint64_t span_of(const Pitched& pitched, Extent extent) {
  const __uint128_t rows = static_cast<__uint128_t>(extent.height - 1) * pitched.row_pitch;
  const __uint128_t slices = static_cast<__uint128_t>(extent.depth - 1) * pitched.slice_pitch;
  const auto clamp = [](__uint128_t value) { return std::min<__uint128_t>(value, UINT64_MAX); };
  return static_cast<uint64_t>(clamp(clamp(rows) + clamp(slices) + extent.width));
}

void add_rows(const Pitched& pitched, Extent extent, AccessKind kind, std::vector<TouchedRange>& ranges) {
  if (pitched.is_pageable) return;
  for_each_run(pitched, pitched, extent, [&](uint64_t offset, uint64_t, uint64_t size) {
    ranges.push_back({.begin = pitched.base + offset, .end = pitched.base + offset + size, .kind = kind});
  });
}

bool is_on_host(Space space) { return space == Space::Pageable || space == Space::Pinned; }

HostWait wait_for_copy(Space to, Space from, CallForm form) {
  if (to == Space::Pageable || (is_on_host(to) && is_on_host(from))) return HostWait::Completion;
  if (form == CallForm::Asynchronous || (to == Space::Device && from == Space::Device))
    return HostWait::Nothing;
  // An upload from pageable memory returns once its source has been staged.
  return to == Space::Device && from == Space::Pageable ? HostWait::Predecessors : HostWait::Completion;
}

}  // namespace

HostWait host_wait_for(Memory& memory, const Action& action, CallForm form, bool syncs_memops) {
  const auto* copy = std::get_if<Copy>(&action);
  const auto* fill = std::get_if<Fill>(&action);
  if ((copy == nullptr && fill == nullptr) || does_nothing(action)) return HostWait::Nothing;
  if (form == CallForm::Synchronous && syncs_memops) return HostWait::Completion;
  if (copy != nullptr)
    return wait_for_copy(memory.origin_of(copy->to.base), memory.origin_of(copy->from.base), form);
  return form == CallForm::Synchronous && memory.origin_of(fill->to.base) != Space::Device
             ? HostWait::Completion
             : HostWait::Nothing;
}

bool does_nothing(const Action& action) {
  if (const auto* copy = std::get_if<Copy>(&action)) return copy->extent.empty();
  if (const auto* fill = std::get_if<Fill>(&action)) return fill->extent.empty();
  return std::holds_alternative<std::monostate>(action);
}

AccessMask owners_of(Memory& memory, const Action& action) {
  const auto owner_of = [&](const Pitched& side) {
    const std::optional<int> device = memory.device_of(side.base);
    return device && memory.origin_of(side.base) == Space::Device ? memory_of(*device) : 0;
  };
  const auto* copy = std::get_if<Copy>(&action);
  return copy != nullptr ? owner_of(copy->to) | owner_of(copy->from) : owner_of(std::get<Fill>(action).to);
}

/// With unified addressing a GPU goes by the pointers, and asks only that the side called "device" is not
/// pageable.
CopyRequest locate(Memory& memory, const Copy& copy, const Call& call, bool may_be_freed) {
  const bool to_device = copy.kind == CopyKind::HostToDevice || copy.kind == CopyKind::DeviceToDevice;
  const bool from_device = copy.kind == CopyKind::DeviceToHost || copy.kind == CopyKind::DeviceToDevice;
  CopyRequest request = {copy.to, copy.from, copy.extent};
  memory.locate(request.to, span_of(copy.to, copy.extent), !to_device, "writes", call, may_be_freed);
  memory.locate(request.from, span_of(copy.from, copy.extent), !from_device, "reads", call, may_be_freed);
  return request;
}

FillRequest locate(Memory& memory, const Fill& fill, const Call& call, bool may_be_freed) {
  FillRequest request = fill;
  memory.locate(request.to, span_of(fill.to, fill.extent), false, "writes", call, may_be_freed);
  return request;
}

void check_bounds(Memory& memory, const Work& work) {
  if (const auto* copy = std::get_if<Copy>(&work.action)) locate(memory, *copy, work.call, true);
  if (const auto* fill = std::get_if<Fill>(&work.action)) locate(memory, *fill, work.call, true);
}

bool overlaps_itself(const CopyRequest& copy) {
  const auto& [to, from, extent] = copy;
  if (to.base - from.base >= span_of(from, extent) && from.base - to.base >= span_of(to, extent))
    return false;
  std::vector<std::pair<DeviceAddress, DeviceAddress>> read;
  for_each_run(from, from, extent, [&](uint64_t offset, uint64_t, uint64_t size) {
    read.emplace_back(from.base + offset + size, from.base + offset);
  });
  std::ranges::sort(read);
  bool found = false;
  for_each_run(to, to, extent, [&](uint64_t offset, uint64_t, uint64_t size) {
    const auto next = std::ranges::upper_bound(read, std::pair(to.base + offset, UINT64_MAX));
    found |= next != read.end() && next->second < to.base + offset + size;
  });
  return found;
}

std::vector<std::byte> stage_source(Memory& memory, Copy& copy) {
  if (memory.origin_of(copy.from.base) != Space::Pageable) return {};
  const auto& [width, height, depth] = copy.extent;
  std::vector<std::byte> bytes(width * height * depth);
  const Pitched packed = {address_of(bytes.data()), width, width * height};
  for_each_run(packed, copy.from, copy.extent, [&](uint64_t to, uint64_t from, uint64_t size) {
    std::memcpy(&bytes[to], pointer_to(copy.from.base + from), size);
  });
  copy.from = packed;
  return bytes;
}

bool has_unset_bytes(Backend& backend, const Pitched& from, Extent extent) {
  bool found = false;
  for_each_run(from, from, extent, [&](uint64_t offset, uint64_t, uint64_t size) {
    found = found || backend.first_unset(from.base + offset, size).has_value();
  });
  return found;
}

std::string contents_of(Backend& backend, const Pitched& from, Extent extent) {
  std::string bytes;
  for_each_run(from, from, extent, [&](uint64_t offset, uint64_t, uint64_t size) {
    bytes.resize(bytes.size() + size);
    const std::span<char> run = std::span(bytes).last(size);
    const DeviceAddress begin = from.base + offset;
    backend.read(std::as_writable_bytes(run), begin);
    for (uint64_t at = 0; const std::optional<uint64_t> gap = backend.first_unset(begin + at, size - at);
         ++at)
      run[at += *gap] = static_cast<char>(gpu::kPoison);
  });
  return bytes;
}

void add_ranges(const CopyRequest& copy, std::vector<TouchedRange>& ranges) {
  add_rows(copy.from, copy.extent, AccessKind::Read, ranges);
  add_rows(copy.to, copy.extent, AccessKind::Write, ranges);
}

void add_ranges(const FillRequest& fill, std::vector<TouchedRange>& ranges) {
  add_rows(fill.to, fill.extent, AccessKind::Write, ranges);
}

}  // namespace warpfuzz::device
