#include "device/driver_contexts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/calling_thread.hpp"
#include "support/errors.hpp"

namespace warpfuzz::device {

DriverContexts::DriverContexts(int devices) {
  for (int device = 0; device < devices; ++device) entries_[primary_of(device)] = {device};
}

/// These lie below the numbers that `new_handle` gives, and stay the same when a harness changes the model.
ContextHandle DriverContexts::primary_of(int device) {
  return reinterpret_cast<ContextHandle>(uintptr_t{0x100} + uintptr_t{0x10} * device);
}

ContextHandle DriverContexts::create(int device, unsigned flags) {
  return entries_.emplace(static_cast<ContextHandle>(new_handle()), Entry{device, true, flags}).first->first;
}

DriverContexts::Entry& DriverContexts::at(ContextHandle handle) {
  const auto found = entries_.find(handle);
  require(found != entries_.end(), Error::DeviceUninitialized);
  return found->second;
}

bool DriverContexts::has_sibling(ContextHandle handle) {
  return std::ranges::any_of(entries_, [handle, device = at(handle).device](const auto& other) {
    return other.first != handle && other.second.device == device && other.second.is_active;
  });
}

std::vector<DriverContexts::Resource> DriverContexts::end(ContextHandle handle) {
  Entry& entry = at(handle);
  entry.is_active = entry.is_held_by_runtime = false;
  if (!is_primary(handle)) entries_.erase(handle);
  std::vector<Resource> owned;
  for (const auto& [resource, owner] : owners_) {
    if (owner.context == handle) owned.push_back({owner.kind, resource});
  }
  for (const Resource& resource : owned) owners_.erase(resource.handle);
  return owned;
}

ContextHandle DriverContexts::current() {
  ContextHandle handle = calling_thread().context();
  require(handle != nullptr, Error::DeviceUninitialized);
  const auto found = entries_.find(handle);
  require(found != entries_.end() && found->second.is_active, Error::ContextIsDestroyed);
  return handle;
}

void DriverContexts::push(ContextHandle handle) {
  CallingThread& thread = calling_thread();
  if (thread.context_count == thread.contexts.size())
    throw Refusal(fmt::format("a thread pushes more than {} contexts", thread.contexts.size()));
  thread.device = at(handle).device;
  thread.contexts[thread.context_count++] = handle;
}

ContextHandle DriverContexts::pop() {
  CallingThread& thread = calling_thread();
  require(thread.context_count != 0, Error::DeviceUninitialized);
  ContextHandle popped = thread.contexts[--thread.context_count];
  const auto below = entries_.find(thread.context());
  thread.device = below == entries_.end() ? 0 : below->second.device;
  return popped;
}

void DriverContexts::set_current(ContextHandle handle) {
  if (handle != nullptr) at(handle);
  if (calling_thread().context() != nullptr) pop();
  if (handle != nullptr) push(handle);
}

void DriverContexts::start_for_runtime(int device) {
  if (calling_thread().context() == nullptr) push(primary_of(device));
  if (calling_thread().context() != primary_of(device)) {
    current();
    return;
  }
  Entry& primary = at(primary_of(device));
  primary.is_active = primary.is_held_by_runtime = true;
}

void DriverContexts::adopt(Kind kind, const void* handle) {
  if (handle != nullptr) owners_[reinterpret_cast<uintptr_t>(handle)] = {calling_thread().context(), kind};
}

ContextHandle DriverContexts::owner_of(const void* handle) const {
  const auto found = owners_.find(reinterpret_cast<uintptr_t>(handle));
  return found == owners_.end() ? nullptr : found->second.context;
}

}  // namespace warpfuzz::device
