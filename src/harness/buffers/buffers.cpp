#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cases/recorder.hpp"
#include "device/calling_thread.hpp"
#include "device/control.hpp"
#include "device/host_frames/call_stack.hpp"
#include "support/errors.hpp"
#include "support/scope_exit.hpp"
#include "warpfuzz/device.hpp"

namespace warpfuzz {
namespace {

struct RowLayout {
  size_t rows;
  size_t row_bytes;
  size_t pitch;
};

/// A matrix without padding is one long row.
RowLayout layout_of(const MatrixShape& shape, size_t element_size) {
  const size_t bytes = shape.size() * element_size;
  if (shape.rows <= 1 || shape.stride == shape.cols) return {1, bytes, bytes};
  return {static_cast<size_t>(shape.rows), shape.cols * element_size, shape.stride * element_size};
}

cudaError_t copy_rows(void* to, const void* from, const RowLayout& layout, cudaMemcpyKind kind) {
  const size_t to_pitch = kind == cudaMemcpyHostToDevice ? layout.pitch : layout.row_bytes;
  const size_t from_pitch = kind == cudaMemcpyHostToDevice ? layout.row_bytes : layout.pitch;
  // cudaMemcpy2D refuses a pitch above the device's memPitch.
  if (layout.rows > 1 && layout.pitch <= INT32_MAX) {
    return cudaMemcpy2D(to, to_pitch, from, from_pitch, layout.row_bytes, layout.rows, kind);
  }
  cudaError_t status = cudaSuccess;
  for (size_t row = 0; row < layout.rows && status == cudaSuccess; ++row) {
    status = cudaMemcpy(static_cast<char*>(to) + row * to_pitch,
                        static_cast<const char*>(from) + row * from_pitch, layout.row_bytes, kind);
  }
  return status;
}

std::vector<bool> find_unset(const char* data, const RowLayout& layout, detail::ElementType type) {
  std::vector<bool> flags;
  for (size_t row = 0; row < layout.rows; ++row) {
    for (size_t offset = 0; offset < layout.row_bytes;) {
      const std::optional<uint64_t> gap =
          device::first_unset(data + row * layout.pitch + offset, layout.row_bytes - offset);
      if (!gap) break;
      // A struct may have padding, but never at its start.
      if (type.is_number || *gap % type.size == 0) {
        flags.resize(layout.rows * layout.row_bytes / type.size);
        flags[(row * layout.row_bytes + offset + *gap) / type.size] = true;
      }
      offset += (*gap / type.size + 1) * type.size;
    }
  }
  return flags;
}

/// Adds the whole elements that lie in a range of bytes, with a run for each row.
void add_known(detail::KnownElements& known, AddressRange range, const RowLayout& layout,
               size_t element_size) {
  for (size_t row = range.begin / layout.pitch; row < layout.rows && row * layout.pitch < range.end; ++row) {
    const size_t start = row * layout.pitch;
    const size_t first = (std::max<size_t>(range.begin, start) - start + element_size - 1) / element_size;
    const size_t end = std::min<size_t>(range.end - start, layout.row_bytes) / element_size;
    if (first >= end) continue;
    known.runs.push_back({row * (layout.row_bytes / element_size) + first, end - first, known.count});
    known.count += end - first;
  }
}

}  // namespace

void require_cuda(Case& c, int status, std::string_view what) {
  if (status == cudaSuccess) return;
  const bool explained = device::case_summary().device_failed;
  if (!explained && status == cudaErrorMemoryAllocation) c.recorder().end(CaseStatus::Skipped);
  const char* name = cudaGetErrorName(static_cast<cudaError_t>(status));
  c.recorder().report(
      {.kind = FindingKind::Crash,
       .message = fmt::format("{} failed with {}", what, name),
       .sites = {{.role = std::string(kFailedCallRole), .host_addresses = device::current_stack()}},
       .label = fmt::format("{}: {}", what, name),
       .host_side = true});
  c.recorder().end(CaseStatus::Ran);
}

namespace detail {

void UnsetElements::report_if_unset(size_t index) const {
  if (index >= flags.size() || !flags[index]) return;
  const auto cols = static_cast<size_t>(shape.cols);
  const std::string element = shape.rows > 1 ? fmt::format("row {}, column {}", index / cols, index % cols)
                                             : fmt::format("element {}", index);
  owner->recorder().report(
      {.kind = FindingKind::UninitializedRead,
       .message = fmt::format("the property reads {} of '{}', which nothing has written", element, name),
       .sites = {site_at("downloaded", place)},
       .label = name});
}

void UnsetElements::report_any() const {
  report_if_unset(static_cast<size_t>(std::find(flags.begin(), flags.end(), true) - flags.begin()));
}

DeviceRows::DeviceRows(Case& c, std::string_view name, const MatrixShape& shape, ElementType type)
    : case_(&c), name_(name), shape_(shape), type_(type) {
  if (shape.rows < 0 || shape.cols < 0 || (shape.rows > 1 && shape.stride < shape.cols)) {
    throw Refusal(fmt::format("the device matrix '{}' cannot be {} x {} with a stride of {}", name,
                              shape.rows, shape.cols, shape.stride));
  }
  if (shape.rows == 0 || shape.cols == 0) return;
  if (Wide{shape.rows - 1} * shape.stride + shape.cols > INT64_MAX / type.size)
    c.recorder().end(CaseStatus::Skipped);
  require_cuda(c, cudaMalloc(&data_, shape.extent() * type.size), "cudaMalloc");
  device::name_allocation(data_, name);
}

DeviceRows::DeviceRows(DeviceRows&& other) noexcept
    : case_(other.case_),
      name_(std::move(other.name_)),
      shape_(other.shape_),
      type_(other.type_),
      data_(std::exchange(other.data_, nullptr)) {}

DeviceRows::~DeviceRows() {
  if (data_ != nullptr) cudaFree(data_);
}

void DeviceRows::upload(const void* packed, size_t count) {
  if (count != shape_.size()) {
    throw Refusal(
        fmt::format("the property uploads {} elements to '{}', which holds {}", count, name_, shape_.size()));
  }
  if (count == 0) return;
  // Unlike a plain cudaMemcpy, an upload has landed when it returns, so any stream may use it.
  device::calling_thread().completes_transfers = true;
  const ScopeExit restore([] { device::calling_thread().completes_transfers = false; });
  if (type_.is_number) case_->digest(packed, count * type_.size);
  require_cuda(*case_, copy_rows(data_, packed, layout_of(shape_, type_.size), cudaMemcpyHostToDevice),
               "an upload");
}

void DeviceRows::upload_repeating(const void* period, size_t period_count, size_t count) {
  constexpr size_t kMostSpeltOut = 1 << 22;
  if (period_count == 0 && count != 0)
    throw Refusal(fmt::format("the pattern for '{}' has no values", name_));
  const std::span bytes(static_cast<const std::byte*>(period), period_count * type_.size);
  if (count == shape_.size() && count != 0 && layout_of(shape_, type_.size).rows == 1) {
    if (type_.is_number) case_->digest(bytes.data(), bytes.size());
    return device::write_repeating(data_, count * type_.size, bytes);
  }
  if (count != shape_.size()) return upload(nullptr, count);
  if (count > kMostSpeltOut) {
    throw Refusal(fmt::format("the rows of '{}' have padding, so its pattern can have at most {} elements",
                              name_, kMostSpeltOut));
  }
  std::vector<std::byte> packed(count * type_.size);
  for (size_t i = 0; i < packed.size(); ++i) packed[i] = bytes[i % bytes.size()];
  upload(packed.data(), count);
}

size_t KnownElements::next(size_t index) const {
  const auto run =
      std::ranges::upper_bound(runs, index, {}, [](const Run& each) { return each.first + each.count; });
  return run == runs.end() ? SIZE_MAX : std::max(index, run->first);
}

size_t KnownElements::position_of(size_t index) const {
  const auto run =
      std::ranges::upper_bound(runs, index, {}, [](const Run& each) { return each.first + each.count; });
  if (run == runs.end() || index < run->first) owner->recorder().end(CaseStatus::Skipped);
  return run->position + (index - run->first);
}

void KnownElements::require_all() const {
  if (owner != nullptr) owner->recorder().end(CaseStatus::Skipped);
}

KnownElements DeviceRows::known_elements() const {
  KnownElements known = {.count = shape_.size()};
  if (shape_.size() != 0 && device::case_summary().sampling.launches != 0) {
    const RowLayout layout = layout_of(shape_, type_.size);
    known = {case_};
    for (const AddressRange& range : device::set_ranges(data_, shape_.extent() * type_.size))
      add_known(known, range, layout, type_.size);
    if (known.count == shape_.size()) known.owner = nullptr;
  }
  if (known.count * type_.size > case_->recorder().settings().memory_cap && case_->recorder().is_huge())
    case_->recorder().end(CaseStatus::Skipped);
  return known;
}

UnsetElements DeviceRows::download(void* packed, const KnownElements& known, Place place) const {
  UnsetElements unset = {case_, name_, shape_, place};
  if (shape_.size() == 0) return unset;
  const RowLayout layout = layout_of(shape_, type_.size);
  if (known.owner != nullptr) {
    // Even a copy of nothing must wait for the kernels, and tell of their failure.
    require_cuda(*case_, cudaStreamSynchronize(nullptr), "a download");
    for (const auto& [first, count, position] : known.runs) {
      const size_t offset = first * type_.size;
      const char* from = static_cast<const char*>(data_) + offset / layout.row_bytes * layout.pitch +
                         offset % layout.row_bytes;
      require_cuda(*case_,
                   cudaMemcpy(static_cast<char*>(packed) + position * type_.size, from, count * type_.size,
                              cudaMemcpyDeviceToHost),
                   "a download");
    }
    return unset;
  }
  require_cuda(*case_, copy_rows(packed, data_, layout, cudaMemcpyDeviceToHost), "a download");
  if (case_->recorder().settings().checks.has(FindingKind::UninitializedRead)) {
    unset.flags = find_unset(static_cast<const char*>(data_), layout, type_);
  }
  return unset;
}

}  // namespace detail
}  // namespace warpfuzz
