#include "device/context.hpp"

#include <algorithm>

#include "device/modules/libraries.hpp"

namespace warpfuzz::device {
namespace {

/// Gives the `memory_of` bits of a device and of the peers that may use its memory.
AccessMask users_of(Platform& platform, int owner) {
  AccessMask users = 0;
  for (int user = 0; user < platform.devices(); ++user)
    users |= (platform.access_of(user) & memory_of(owner)) != 0 ? memory_of(user) : 0;
  return users;
}

}  // namespace

void Context::free(DeviceAddress base, bool pinned) {
  const Call freeing = call();
  Memory& memory = platform.memory();
  streams.captures().check_unsafe_call();
  // CUDA does not wait for the users of stream-ordered memory. Where they cannot be seen, waiting is safer.
  if (!pinned && pools.remove(base) && platform.checkers().find_races())
    return platform.release_unordered(base, freeing);
  const std::optional<int> owner = platform.devices() > 1 && memory.origin_of(base) == Space::Device
                                       ? memory.device_of(base)
                                       : std::nullopt;
  streams.synchronize_devices(owner ? users_of(platform, *owner) : kEveryDevice, freeing);
  memory.check_free(base, pinned, freeing);
  driver_contexts.disown(pointer_to(base));
  graph_memory.mark_freed(base);
  if (graph_memory.find(base) != nullptr) {
    platform.backend().discard(base, *freeing.stack);
  } else {
    platform.release(base, freeing);
  }
}

unsigned& Context::flags_of(ContextHandle handle) {
  DriverContexts::Entry& entry = driver_contexts.at(handle);
  return driver_contexts.is_primary(handle) ? settings[entry.device].flags : entry.flags;
}

void Context::destroy(ContextHandle handle) {
  const Call destroying = call();
  const int ordinal = driver_contexts.at(handle).device;
  const bool has_sibling = driver_contexts.has_sibling(handle);
  has_sibling ? streams.synchronize_devices(kEveryDevice, destroying) : reset(ordinal);
  libraries().unload_modules_of(handle);
  for (const auto& [kind, resource] : driver_contexts.end(handle)) {
    if (!has_sibling) break;
    if (kind == DriverContexts::Kind::Stream) streams.destroy(reinterpret_cast<StreamHandle>(resource));
    if (kind == DriverContexts::Kind::Event) streams.destroy(reinterpret_cast<EventHandle>(resource));
    if (kind != DriverContexts::Kind::Memory) continue;
    platform.memory().reset_allocation(resource);
    platform.release(resource, destroying);
  }
}

void Context::reset(int ordinal) {
  const Call resetting = call();
  // Any device's work may use the pinned and managed memory that goes with this one.
  const bool frees_host_memory = std::ranges::any_of(platform.memory().host_blocks(), [&](const auto& entry) {
    return platform.memory().can_free(entry.first) && platform.memory().device_of(entry.first) == ordinal;
  });
  if (!platform.has_failed() || !streams.dispatcher().is_idle())
    streams.synchronize_devices(frees_host_memory ? kEveryDevice : users_of(platform, ordinal), resetting);
  streams.destroy_all(ordinal);
  if (platform.devices() == 1) graphs = {};
  if (!platform.has_failed()) platform.memory().report_leaks(ordinal);
  pools.reset(ordinal);
  graph_memory.reset(ordinal);
  for (const DeviceAddress base : platform.memory().reset(ordinal)) platform.release(base, resetting);
  modules.reset(ordinal);
  for (int user = 0; user < platform.devices(); ++user) platform.access_of(user) &= ~memory_of(ordinal);
  platform.access_of(ordinal) = memory_of(ordinal) | granted_to(ordinal);
  settings[ordinal] = {};
  platform.backend().reset_limits(ordinal);
}

}  // namespace warpfuzz::device
