#include "backend/transcript/transcriber.hpp"

#include <sys/mman.h>
#include <algorithm>
#include <cstring>
#include <utility>

namespace warpfuzz::transcript {
namespace {

constexpr uint64_t kMostKeptBytes = uint64_t{1} << 30;
constexpr uint64_t kHostPageBytes = 4096;
/// A pointer may lie this far outside its buffer, as one to an array that counts from 1 does.
constexpr uint64_t kStrayBytes = 1 << 20;

std::string text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string obstacle_of(const AllocationOrigin& origin) {
  switch (origin.kind) {
    case MemoryKind::Reserved: return "virtual-memory mappings";
    case MemoryKind::Array:
    case MemoryKind::TextureObject:
    case MemoryKind::SurfaceObject: return "textures or surfaces";
    default: return "";
  }
}

}  // namespace

/// Managed memory counts as unset until something touches it, which reading it here would.
std::string_view Transcriber::HostMemory::page(size_t index) const {
  std::byte* const start = backing + index * kHostPageBytes;
  unsigned char resident = 1;
  if (is_managed && mincore(start, 1, &resident) == 0 && (resident & 1) == 0) return {};
  return {reinterpret_cast<const char*>(start), std::min(kHostPageBytes, size - index * kHostPageBytes)};
}

void Transcriber::add(Step step, uint64_t bytes) {
  kept_bytes_ += sizeof step + bytes;
  if (kept_bytes_ <= kMostKeptBytes) return transcript_.steps.push_back(std::move(step));
  transcript_.obstacle = "over 1 GiB of data and calls";
}

void Transcriber::allocate(const Allocation& allocation) {
  buffer_at_[allocation.base] = transcript_.buffers.size();
  transcript_.buffers.push_back(
      {.name = allocation.origin.name, .size = allocation.size, .obstacle = obstacle_of(allocation.origin)});
}

void Transcriber::map_host(DeviceAddress base, std::byte* backing, uint64_t size, MemoryKind kind) {
  host_memory_.erase(host_memory_.lower_bound(base), host_memory_.lower_bound(base + size));
  host_memory_[base] = {backing, size, kind == MemoryKind::Managed};
}

void Transcriber::add_module(ModuleId id, const std::vector<ptx::Module>& units) {
  Module& module = transcript_.modules[id];
  for (const ptx::Module& unit : units) {
    module.units.emplace_back(*unit.text);
    for (const ptx::Variable& variable : unit.variables) {
      // Those with a dollar are the compiler's strings.
      if (variable.space != ptx::Space::Shared && !variable.name.starts_with('$'))
        module.variables.push_back(variable.name);
    }
  }
}

void Transcriber::add_function(KernelId id, ModuleId module, const KernelInfo& info,
                               const ptx::Function& function) {
  Kernel& kernel =
      transcript_.kernels.try_emplace(id, Kernel{module, std::string(function.name), info}).first->second;
  kernel.uses_variables |= std::ranges::any_of(
      transcript_.modules.at(module).variables,
      [&](std::string_view name) { return function.body_text.find(name) != std::string_view::npos; });
}

void Transcriber::name_variable(DeviceAddress address, ModuleId module, std::string_view symbol) {
  const auto known = buffer_at_.find(address);
  if (!backend_->is_device_address(address) ||
      (known != buffer_at_.end() && transcript_.buffers[known->second].module))
    return;
  allocate(*backend_->find(address));
  transcript_.buffers.back().module = module;
  transcript_.buffers.back().symbol = symbol;
}

void Transcriber::release(DeviceAddress base) {
  std::optional<size_t> buffer;
  if (const auto host = host_memory_.extract(base)) buffer = host.mapped().buffer;
  if (const auto found = buffer_at_.find(base); found != buffer_at_.end()) buffer = found->second;
  if (buffer) add({Free{*buffer}});
}

void Transcriber::write_repeating(DeviceAddress to, uint64_t size, std::span<const std::byte> period) {
  if (const std::optional<Place> place = place_of(to))
    add({Fill{{*place, size}, text_of(period)}}, period.size());
}

void Transcriber::wait(std::span<const Ticket> tickets) {
  if (!tickets.empty()) add({Wait(), {}, {tickets.begin(), tickets.end()}});
}

void Transcriber::start(Ticket ticket, const Request& request, std::span<const Ticket> after) {
  Step step = {Wait(), ticket, {after.begin(), after.end()}};
  upload_host_writes();
  if (const auto* launch = std::get_if<LaunchRequest>(&request)) add_launch(*launch, step);
  if (const auto* copy = std::get_if<CopyRequest>(&request)) add_copy(*copy, step);
  const auto* fill = std::get_if<FillRequest>(&request);
  for (uint64_t slice = 0; fill != nullptr && slice < fill->extent.depth; ++slice) {
    const std::optional<Rows> rows = rows_of(fill->to, slice, fill->extent);
    if (!rows) break;
    step.action = Fill{*rows, text_of(std::as_bytes(std::span(&fill->value, 1)).first(fill->element_bytes))};
    add(step);
  }
}

void Transcriber::finish(const OperationResult& result) {
  if (result.suspension.awaits_host) transcript_.obstacle = "a kernel that waits for the host";
  for (auto& [base, host] : host_memory_) {
    for (size_t index = 0; index < host.last_seen.size(); ++index) host.last_seen[index] = host.page(index);
  }
}

void Transcriber::add_launch(const LaunchRequest& request, Step step) {
  if (request.device != 0) transcript_.obstacle = "several GPUs";
  Launch launch = {request.kernel, request.shape, request.cluster, request.cooperative, request.is_dependent};
  for (const KernelParameter& parameter : backend_->kernel_info(request.kernel).parameters) {
    std::string bytes = text_of(request.parameters.subspan(parameter.offset, parameter.size));
    launch.arguments.push_back(parameter.form == KernelParameter::Form::Float
                                   ? Data{std::move(bytes)}
                                   : with_relocations(std::move(bytes), true));
  }
  // The arguments may have brought more of the host's memory within reach.
  upload_host_writes();
  step.action = std::move(launch);
  add(std::move(step), request.parameters.size());
}

void Transcriber::add_copy(const CopyRequest& copy, Step step) {
  const Extent extent = copy.extent;
  for (uint64_t slice = 0; slice < extent.depth; ++slice) {
    const std::optional<Rows> to = rows_of(copy.to, slice, extent);
    const std::optional<Rows> from = rows_of(copy.from, slice, extent);
    std::string bytes(to.has_value() == from.has_value() ? 0 : extent.width * extent.height, '\0');
    for (uint64_t row = 0; row * extent.width < bytes.size(); ++row) {
      const uint64_t offset = slice * copy.from.slice_pitch + row * copy.from.row_pitch;
      const auto into = std::as_writable_bytes(std::span(bytes)).subspan(row * extent.width, extent.width);
      if (copy.from.host != nullptr) {
        std::memcpy(into.data(), copy.from.host + offset, into.size());
      } else {
        backend_->read(into, copy.from.base + offset);
      }
    }
    const uint64_t size = bytes.size();
    if (to && from) {
      step.action = Copy{*to, *from};
    } else if (to) {
      step.action = Upload{*to, with_relocations(std::move(bytes), false)};
    } else if (from) {
      step.action = Download{*from, with_relocations(std::move(bytes), false),
                             copy.to.base + slice * copy.to.slice_pitch, copy.to.row_pitch};
    }
    if (to || from) add(step, size);
  }
}

/// What is uploaded may itself point to memory that was out of reach, so this goes on until nothing is new.
void Transcriber::upload_host_writes() {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (auto& [base, host] : host_memory_) {
      for (size_t index = 0; index < host.last_seen.size(); ++index) {
        const size_t first = index;
        std::string bytes;
        for (; index < host.last_seen.size() && host.last_seen[index] != host.page(index); ++index)
          bytes += host.last_seen[index] = host.page(index);
        if (bytes.empty()) continue;
        const Rows rows = {{host.buffer.value_or(0), static_cast<int64_t>(first * kHostPageBytes)},
                           bytes.size()};
        add({Upload{rows, with_relocations(std::move(bytes), false)}}, rows.width);
        has_changed = true;
      }
    }
  }
}

/// Gives nothing for the host's memory, unless that has become a buffer.
std::optional<Place> Transcriber::place_of(DeviceAddress address) {
  const DeviceAddress in_pool =
      backend_->is_device_address(address) ? backend_->sub_allocations()->in_pool(address) : address;
  const Allocation* allocation = backend_->find(in_pool);
  if (allocation == nullptr) return std::nullopt;
  std::optional<size_t> buffer;
  if (const auto host = host_memory_.find(allocation->base); host != host_memory_.end())
    buffer = host->second.buffer;
  if (backend_->is_device_address(address)) {
    // Only device code has seen this one being made.
    if (!buffer_at_.contains(allocation->base)) {
      allocate(*allocation);
      transcript_.buffers.back().obstacle = "a pointer that the host has from device code";
    }
    buffer = buffer_at_.at(allocation->base);
  }
  if (!buffer) return std::nullopt;
  if (!allocation->origin.name.empty()) transcript_.buffers[*buffer].name = allocation->origin.name;
  return Place{*buffer, static_cast<int64_t>(in_pool - allocation->base)};
}

std::optional<Rows> Transcriber::rows_of(const Pitched& side, uint64_t slice, Extent extent) {
  const std::optional<Place> first =
      side.is_pageable ? std::nullopt : place_of(side.base + slice * side.slice_pitch);
  if (!first) return std::nullopt;
  return Rows{*first, extent.width, extent.height, side.row_pitch};
}

std::optional<Place> Transcriber::pointer_to(DeviceAddress address, bool may_stray) {
  const Allocation* allocation = backend_->find(address);
  if (allocation == nullptr ||
      (!may_stray && address - allocation->base + kStrayBytes > allocation->size + 2 * kStrayBytes))
    return std::nullopt;
  if (const auto host = host_memory_.find(allocation->base);
      host != host_memory_.end() && !host->second.buffer) {
    host->second.buffer = transcript_.buffers.size();
    host->second.last_seen.resize((host->second.size + kHostPageBytes - 1) / kHostPageBytes);
    transcript_.buffers.push_back({.size = allocation->size});
  }
  return place_of(address);
}

/// Bytes do not say what they are, so a word counts as a pointer if it points into a buffer. Among many
/// indices a pair may do so by chance, so large data must be rich in pointers to have any.
Data Transcriber::with_relocations(std::string bytes, bool is_argument) {
  constexpr size_t kSmallBytes = 4096;
  constexpr size_t kBytesForEachPointer = 1024;
  constexpr size_t kAfterAddress = offsetof(TensorMap, strides);
  Data data = {std::move(bytes)};
  const std::string_view all = data.bytes;
  for (size_t offset = 0; offset + sizeof(DeviceAddress) <= all.size(); offset += sizeof(DeviceAddress)) {
    DeviceAddress word = 0;
    std::memcpy(&word, &all[offset], sizeof word);
    const std::optional<Place> place = pointer_to(word, is_argument && all.size() == sizeof word);
    if (!place) continue;
    const auto map = std::ranges::find_if(tensor_maps_, [&](const TensorMap& each) {
      return all.size() - offset >= sizeof each &&
             std::memcmp(&all[offset + kAfterAddress], &each.strides, sizeof each - kAfterAddress) == 0;
    });
    data.relocations.push_back(
        {offset, *place, map == tensor_maps_.end() ? std::nullopt : std::optional(*map)});
  }
  if (!is_argument && all.size() > kSmallBytes && data.relocations.size() * kBytesForEachPointer < all.size())
    data.relocations.clear();
  return data;
}

void Transcriber::note_wrong_element(std::span<const std::byte> element) {
  const auto address = reinterpret_cast<uintptr_t>(element.data());
  if (const std::optional<Place> place = place_of(address))
    add({Download{{*place, element.size()}, {text_of(element)}, address}});
  for (size_t index = transcript_.steps.size(); index-- > 0;) {
    const auto* download = std::get_if<Download>(&transcript_.steps[index].action);
    if (download == nullptr || address < download->host) continue;
    const uint64_t pitch = std::max(download->host_pitch, download->from.width);
    const uint64_t row = (address - download->host) / pitch;
    const uint64_t column = (address - download->host) % pitch;
    if (row >= download->from.height || column >= download->from.width) continue;
    // The host may have reused that memory since.
    const uint64_t offset = row * download->from.width + column;
    if (download->data.bytes.substr(offset, element.size()) == text_of(element))
      transcript_.wrong_element = {index, offset, element.size()};
    return;
  }
}

void Transcriber::download_host_buffers() {
  for (const auto& [base, host] : host_memory_) {
    for (size_t index = 0; index < host.last_seen.size(); ++index) {
      const uint64_t offset = index * kHostPageBytes;
      std::string bytes;
      for (; index < host.last_seen.size() && !host.last_seen[index].empty(); ++index)
        bytes += host.last_seen[index];
      const Rows rows = {{host.buffer.value_or(0), static_cast<int64_t>(offset)}, bytes.size()};
      if (rows.width != 0)
        add({Download{rows, with_relocations(std::move(bytes), false), base + offset}}, rows.width);
    }
  }
}

}  // namespace warpfuzz::transcript
