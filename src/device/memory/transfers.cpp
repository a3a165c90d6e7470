#include "device/memory/transfers.hpp"

#include <algorithm>
#include <cstring>

namespace warpfuzz::runtime {
namespace {

/// From the first byte to the last, or the greatest value if that overflows.
uint64_t span_of(const Pitched& pitched, Extent extent) {
  const __uint128_t rows = static_cast<__uint128_t>(extent.height - 1) * pitched.row_pitch;
  const __uint128_t slices = static_cast<__uint128_t>(extent.depth - 1) * pitched.slice_pitch;
  const auto clamp = [](__uint128_t value) { return std::min<__uint128_t>(value, UINT64_MAX); };
  return static_cast<uint64_t>(clamp(clamp(rows) + clamp(slices) + extent.width));
}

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

void add_rows(const Pitched& pitched, Extent extent, AccessKind kind, std::vector<TouchedRange>& ranges) {
  for_each_run(pitched, pitched, extent, [&](uint64_t offset, uint64_t, uint64_t size) {
    ranges.push_back({.begin = pitched.base + offset, .end = pitched.base + offset + size, .kind = kind});
  });
}

std::vector<std::byte> repeated(const Fill& fill, uint64_t size) {
  std::vector<std::byte> bytes(size);
  for (uint64_t i = 0; i < size; ++i)
    bytes[i] = static_cast<std::byte>(fill.value >> (i % fill.element_bytes * 8));
  return bytes;
}

}  // namespace

/// With unified addressing a GPU goes by the pointers, and asks only that the side called "device" is not
/// pageable.
Transfer locate(Memory& memory, const Copy& copy, const Call& call) {
  const bool to_device = copy.kind == cudaMemcpyHostToDevice || copy.kind == cudaMemcpyDeviceToDevice;
  const bool from_device = copy.kind == cudaMemcpyDeviceToHost || copy.kind == cudaMemcpyDeviceToDevice;
  return {
      .to = memory.locate(copy.to.base, span_of(copy.to, copy.extent), !to_device, "writes", call),
      .from = memory.locate(copy.from.base, span_of(copy.from, copy.extent), !from_device, "reads", call)};
}

Transfer locate(Memory& memory, const Fill& fill, const Call& call) {
  return {.to = memory.locate(fill.to.base, span_of(fill.to, fill.extent), false, "writes", call)};
}

void perform(Backend& backend, const Copy& copy, const Transfer& transfer) {
  const Location& to = transfer.to;
  const Location& from = transfer.from;
  for_each_run(copy.to, copy.from, copy.extent, [&](uint64_t to_offset, uint64_t from_offset, uint64_t size) {
    if (to.host != nullptr && from.host != nullptr) {
      std::memmove(to.host + to_offset, from.host + from_offset, size);
    } else if (to.host != nullptr) {
      backend.read({to.host + to_offset, size}, from.address + from_offset);
    } else if (from.host != nullptr) {
      backend.write(to.address + to_offset, {from.host + from_offset, size});
    } else {
      backend.copy(to.address + to_offset, from.address + from_offset, size);
    }
  });
}

void perform(Backend& backend, const Fill& fill, const Transfer& transfer) {
  for_each_run(fill.to, fill.to, fill.extent, [&](uint64_t offset, uint64_t, uint64_t size) {
    if (fill.element_bytes == 1 || fill.value == 0) {
      backend.fill(transfer.to.address + offset, static_cast<std::byte>(fill.value), size);
    } else {
      backend.write(transfer.to.address + offset, repeated(fill, size));
    }
  });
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

void add_ranges(const Copy& copy, const Transfer& transfer, std::vector<TouchedRange>& ranges) {
  if (transfer.from.space != Space::Pageable) add_rows(copy.from, copy.extent, AccessKind::Read, ranges);
  if (transfer.to.space != Space::Pageable) add_rows(copy.to, copy.extent, AccessKind::Write, ranges);
}

void add_ranges(const Fill& fill, const Transfer& /*transfer*/, std::vector<TouchedRange>& ranges) {
  add_rows(fill.to, fill.extent, AccessKind::Write, ranges);
}

}  // namespace warpfuzz::runtime
