#include "device/memory/textures.hpp"

#include <fmt/core.h>

#include "support/errors.hpp"

namespace warpfuzz::device {
namespace {

Allocation& allocate_for_texture(Context& context, MemoryKind kind, uint64_t size) {
  const Call call = context.call();

  const int device = context.device();
  Memory& memory = context.platform.memory();
  return *memory.allocation_of(memory.allocate(size, {.kind = kind,
                                                      .api = call.api,
                                                      .host_addresses = *call.stack,
                                                      .device = device,
                                                      .access = memory_of(device)}));
}

/// The padding of the last row is never read.
uint64_t bytes_spanned_by(const Image& image) {
  return image.empty() ? 0 : (image.height * image.depth - 1) * image.row_pitch + image.row_bytes();
}

void report_unless_within_memory(Context& context, const Image& image) {
  const uint64_t size = bytes_spanned_by(image);
  Memory& memory = context.platform.memory();
  const Allocation* found = memory.allocation_of(image.base);
  // A graph's memory counts as freed between its launches, but may be described at any time.
  const bool is_freed = found != nullptr && found->freed && !memory.can_free(found->base);
  const uint64_t offset = found == nullptr ? 0 : image.base - found->base;
  const bool fits = found != nullptr && !is_freed && offset <= found->size && size <= found->size - offset;
  if (fits || size == 0) return;
  const Call call = context.call();
  Finding finding{.kind = is_freed ? FindingKind::UseAfterFree : FindingKind::OutOfBounds,
                  .message = fmt::format("{} describes {} bytes ", call.api, size),
                  .sites = {call.site(std::string(call.api))},
                  .label = std::string(call.api)};
  if (found == nullptr) {
    finding.message += "at an address that is no device memory";
  } else {
    finding.message += fmt::format("at offset {} of {}{}", static_cast<int64_t>(offset), describe(*found),
                                   is_freed ? ", which has been freed" : "");
    add_allocation_sites(*found, finding);
  }
  context.platform.reporter().report(std::move(finding));
}

}  // namespace

void require_textures(Context& context) {
  if (!context.platform.capabilities().has_textures)
    throw Refusal(fmt::format("warpfuzz implements {} only on the emulator, not on a GPU", context.api));
}

uint64_t create_array(Context& context, Image shape, std::any description) {
  context.streams.captures().check_unsafe_call();
  // An access that is aligned within its row is then aligned in memory.
  shape.row_pitch =
      (shape.row_bytes() + kWidestSurfaceAccess - 1) / kWidestSurfaceAccess * kWidestSurfaceAccess;
  Allocation& array = allocate_for_texture(context, MemoryKind::Array, bytes_spanned_by(shape));
  shape.base = array.base;
  context.driver_contexts.adopt(DriverContexts::Kind::Memory, pointer_to(array.base));
  array.origin.texture =
      std::make_shared<Texture>(Texture{.image = shape, .description = std::move(description)});
  return handle_of(array.base);
}

uint64_t create_object(Context& context, MemoryKind kind, Texture texture) {
  const Image image = texture.image;
  Allocation& object = allocate_for_texture(context, kind, 0);
  object.origin.texture = std::make_shared<Texture>(std::move(texture));
  report_unless_within_memory(context, image);
  return handle_of(object.base);
}

void destroy_handle(Context& context, MemoryKind kind, uint64_t handle) {
  Memory& memory = context.platform.memory();
  const DeviceAddress base = handle + kHandleDistance;
  // After a failure, the call that should have made the handle may have failed too.
  if (handle == 0 || (context.platform.has_failed() && !memory.can_free(base))) return;
  find_handle(context, kind, handle);
  if (kind == MemoryKind::Array) return context.free(base, false);
  // Programs destroy an object right after its last launch, and that waits for nothing. Such a kernel has
  // nearly always been executed by now.
  const Call call = context.call();
  Dispatcher& dispatcher = context.streams.dispatcher();
  if (!dispatcher.is_idle()) dispatcher.hurry(nullptr);
  dispatcher.is_idle() ? memory.release(base, call) : memory.disown(base);
}

const Allocation& find_handle(Context& context, MemoryKind kind, uint64_t handle) {
  Memory& memory = context.platform.memory();
  const Allocation* found = memory.allocation_of(handle);
  if (is_live_handle(handle, found, kind)) return *found;
  const Error error = kind == MemoryKind::Array ? Error::InvalidResourceHandle : Error::InvalidValue;
  require(!memory.was_released_by_reset(handle + kHandleDistance), error);
  const Call call = context.call();
  Finding finding = bad_handle_finding(handle, found, kind);
  finding.message = fmt::format("{} gets {}", call.api, finding.message);
  context.platform.reporter().reject(call, std::move(finding), error);
}

Pitched array_region(Context& context, const Allocation& array, ArrayPosition at, Extent extent) {
  const Image& image = array.origin.texture->image;
  const auto require_within = [&](std::string_view unit, uint64_t first, uint64_t count, uint64_t size) {
    if (extent.empty() || (first <= size && count <= size - first)) return;
    const Call call = context.call();
    Finding finding{.kind = FindingKind::OutOfBounds,
                    .message = fmt::format("{} copies {} {}, starting at {}, but {} has {}", call.api, count,
                                           unit, first, describe(array), size)};
    add_allocation_sites(array, finding);
    context.platform.reporter().reject(call, std::move(finding));
  };
  require_within("bytes of a row", at.x, extent.width, image.row_bytes());
  require_within("rows", at.y, extent.height, image.height);
  require_within("slices", at.z, extent.depth, image.depth);
  return {image.row(at.y, at.z) + at.x, image.row_pitch, image.slice_pitch()};
}

}  // namespace warpfuzz::device
