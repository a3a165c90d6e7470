#include "device/routine_memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

#include "device/memory/sub_allocations.hpp"
#include "device/memory/transfers.hpp"
#include "device/platform.hpp"

namespace warpfuzz::device {
namespace {

Extent extent_of(const Operand& operand) { return {operand.rows * operand.element_bytes, operand.columns}; }

/// From the first byte to the last, or the greatest value if that overflows.
uint64_t bytes_spanned(const Operand& operand) {
  const auto clamp = [](__uint128_t value) { return std::min<__uint128_t>(value, UINT64_MAX); };
  const __uint128_t elements = static_cast<__uint128_t>(operand.columns - 1) * operand.pitch + operand.rows;
  return static_cast<uint64_t>(clamp(clamp(elements) * operand.element_bytes));
}

Pitched packed_at(const std::byte* bytes, Extent extent) {
  return {.base = address_of(bytes),
          .row_pitch = extent.width,
          .host = const_cast<std::byte*>(bytes),
          .is_pageable = true};
}

/// Such as "A (8 by 4, with leading dimension 9)".
std::string with_shape(const Operand& operand) {
  if (operand.names_shape || (operand.columns == 1 && operand.rows == 1)) return operand.name;
  if (operand.columns == 1) return fmt::format("{} ({} elements)", operand.name, operand.rows);
  if (operand.rows == 1)
    return fmt::format("{} ({} elements, {} apart)", operand.name, operand.columns, operand.pitch);
  return fmt::format("{} ({} by {}, with leading dimension {})", operand.name, operand.rows, operand.columns,
                     operand.pitch);
}

/// Calls `visit(index, address, bytes)` for each run of elements in a column whose flags are `wanted`.
template <class Visit>
void for_each_flagged_run(const Operand& operand, std::span<const bool> flags, bool wanted,
                          const Visit& visit) {
  for (uint64_t column = 0; column < operand.columns; ++column) {
    const std::span own = flags.subspan(column * operand.rows, operand.rows);
    for (auto end = own.begin(), begin = end; (begin = std::find(end, own.end(), wanted)) != own.end();) {
      end = std::find(begin, own.end(), !wanted);
      const auto row = static_cast<uint64_t>(begin - own.begin());
      visit(column * operand.rows + row,
            operand.base + (column * operand.pitch + row) * operand.element_bytes,
            static_cast<uint64_t>(end - begin) * operand.element_bytes);
    }
  }
}

}  // namespace

Pitched RoutineMemory::locate(const Operand& operand, std::string_view verb) {
  Pitched side = {.base = operand.base, .row_pitch = operand.pitch * operand.element_bytes};
  if (operand.rows == 0 || operand.columns == 0) return side;
  const Call& call = operation_.call;
  const std::string access = fmt::format("{} {}", verb, with_shape(operand));
  platform_.memory().locate(side, bytes_spanned(operand), false, access + ":", call);
  const Allocation& allocation = *platform_.backend().find(operand.base);
  const auto fail = [&](FindingKind kind, std::string_view problem) {
    Finding finding = {
        .kind = kind,
        .message = fmt::format("{} {} in {}, {}", call.api, access, describe(allocation), problem)};
    add_allocation_sites(allocation, finding);
    platform_.reporter().reject(call, std::move(finding));
  };
  if ((allocation.origin.access & platform_.access_of(operation_.device)) == 0) {
    fail(FindingKind::OutOfBounds, fmt::format("which is on device {} and closed to device {}",
                                               allocation.origin.device, operation_.device));
  }
  // A complex number may be aligned as its parts are.
  if (operand.base % std::min<uint64_t>(operand.element_bytes, alignof(float)) != 0)
    fail(FindingKind::Misaligned, "at an address that is not aligned for its elements");
  return side;
}

void RoutineMemory::transfer(const CopyRequest& copy) {
  if (copy.extent.empty()) return;
  // A vector may repeat one element, but a card's driver takes a pitch of 0 for that of packed rows.
  if (copy.from.row_pitch == 0 && copy.extent.height > 1) {
    for (uint64_t row = 0; row < copy.extent.height; ++row) {
      Pitched to = copy.to;
      to.base += row * to.row_pitch;
      if (to.host != nullptr) to.host += row * to.row_pitch;
      transfer({to, copy.from, {copy.extent.width}});
    }
    return;
  }
  const size_t first = footprint_.size();
  if (platform_.checkers().find_races()) add_ranges(copy, footprint_);
  const std::span<TouchedRange> added = std::span(footprint_).subspan(first);
  if (copy.to.host != nullptr) platform_.checkers().before_host_write(added, operation_.call);
  platform_.submit(operation_, copy);
  move_to_pools(platform_.backend(), added);
}

void RoutineMemory::report_unset(const Operand& operand, const Pitched& side) {
  Backend& backend = platform_.backend();
  std::optional<DeviceAddress> first;
  for_each_run(side, side, extent_of(operand), [&](uint64_t offset, uint64_t, uint64_t size) {
    if (first) return;
    if (const auto gap = backend.first_unset(side.base + offset, size)) first = side.base + offset + *gap;
  });
  if (!first) return;
  // The bytes may stand for the value of a load that an accepted fault has dropped.
  if (tally().poison != Poison::None) {
    tally().poison = Poison::Escaped;
    return;
  }
  const Call& call = operation_.call;
  Finding finding = {.kind = FindingKind::UninitializedRead,
                     .message = fmt::format("{} reads {}, but nothing wrote {}", call.api,
                                            with_shape(operand), describe_byte(backend, *first)),
                     .sites = {call.site(std::string(call.api))},
                     .label = std::string(call.api)};
  const Allocation* source = backend.find(backend.source_of_unset(*first));
  const bool was_brought = source != nullptr && source != backend.find(*first);
  if (was_brought) finding.message += fmt::format(", which was copied from {}", describe(*source));
  add_origin_site(backend, was_brought ? source->base : side.base, finding);
  platform_.reporter().report(std::move(finding));
}

/// The copy reports, and so clears, what a kernel computed from unset bytes.
void RoutineMemory::fetch(const Pitched& from, Extent extent, std::byte* elements) {
  transfer({packed_at(elements, extent), from, extent});
  platform_.backend().wait({&operation_.ticket, 1});
}

std::vector<std::byte> RoutineMemory::read(const Operand& operand) {
  const Extent extent = extent_of(operand);
  if (extent.empty()) return {};
  const Pitched from = locate(operand, "reads");
  std::vector<std::byte> elements(extent.width * extent.height);
  fetch(from, extent, elements.data());
  report_unset(operand, from);
  return elements;
}

std::optional<DeviceAddress> RoutineMemory::peek(const Operand& operand, std::span<std::byte> elements,
                                                 std::span<bool> unset) {
  const Pitched from = locate(operand, "reads");
  const Extent extent = extent_of(operand);
  fetch(from, extent, elements.data());
  std::optional<DeviceAddress> first;
  for_each_run(from, packed_at(elements.data(), extent), extent,
               [&](uint64_t offset, uint64_t packed, uint64_t size) {
                 for (uint64_t at = 0;
                      const auto gap = platform_.backend().first_unset(from.base + offset + at, size - at);) {
                   if (!first) first = from.base + offset + at + *gap;
                   const uint64_t element = (packed + at + *gap) / operand.element_bytes;
                   unset[element] = true;
                   at = (element + 1) * operand.element_bytes - packed;
                 }
               });
  return first;
}

void RoutineMemory::spread_unset(const Operand& operand, std::span<const bool> unset, DeviceAddress source) {
  locate(operand, "writes");
  for_each_flagged_run(operand, unset, true, [&](uint64_t /*index*/, DeviceAddress begin, uint64_t bytes) {
    if (begin != source) transfer({{begin}, {source}, {1}});
    for (uint64_t done = 1; done < bytes; done *= 2)
      transfer({{begin + done}, {begin}, {std::min(done, bytes - done)}});
  });
}

void RoutineMemory::write_unflagged(const Operand& operand, std::span<const std::byte> elements,
                                    std::span<const bool> unset) {
  locate(operand, "writes");
  for_each_flagged_run(operand, unset, false, [&](uint64_t index, DeviceAddress begin, uint64_t bytes) {
    transfer({{begin}, packed_at(&elements[index * operand.element_bytes], {bytes}), {bytes}});
  });
}

void RoutineMemory::write(const Operand& operand, std::span<const std::byte> elements) {
  const Extent extent = extent_of(operand);
  assert(elements.size() == extent.width * extent.height);
  transfer({locate(operand, "writes"), packed_at(elements.data(), extent), extent});
}

void RoutineMemory::copy(const Operand& to, const Operand& from) {
  const Pitched source = locate(from, "reads");
  transfer({locate(to, "writes"), source, extent_of(from)});
}

void RoutineMemory::reject(std::string_view problem) {
  const Call& call = operation_.call;
  platform_.reporter().reject(
      call, {.kind = FindingKind::OutOfBounds, .message = fmt::format("{} {}", call.api, problem)});
}

}  // namespace warpfuzz::device
