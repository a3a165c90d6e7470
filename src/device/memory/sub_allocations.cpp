#include "device/memory/sub_allocations.hpp"

#include <fmt/core.h>

#include <utility>

#include "device/calling_thread.hpp"
#include "device/context.hpp"
#include "include/warpfuzz/sub_allocations.hpp"

namespace warpfuzz::device {
namespace {

/// Returns what `body(context, parts, address)` makes of the address. These are no CUDA calls: they work in a
/// host function and after a fault, and leave the thread's last error alone.
template <class Function>
void* translate(std::string_view api, const void* pointer, const Function& body) {
  DeviceAddress address = address_of(pointer);
  const CallingThread before = calling_thread();
  calling_thread().in_host_function = false;
  enter_core(api, AfterFault::Works, [&](Context& context) {
    Backend& backend = context.platform.backend();
    SubAllocationTable* parts = backend.sub_allocations();
    if (parts != nullptr && backend.is_device_address(address)) body(context, *parts, address);
  });
  calling_thread() = before;
  return pointer_to(address);
}

/// A graph that is being captured may use the part whenever it is launched.
void end_part(Context& context, SubAllocationTable& parts, DeviceAddress base) {
  if (context.streams.captures().is_capturing()) return parts.retain(base);
  context.platform.backend().release(base, *context.call().stack);
}

[[noreturn]] void reject(Context& context, FindingKind kind, std::string_view problem,
                         const Allocation& part) {
  Finding finding{.kind = kind, .message = fmt::format("{} {}", context.api, problem)};
  add_allocation_sites(part, finding);
  context.platform.reporter().reject(context.call(), std::move(finding));
}

void release(Context& context, SubAllocationTable& parts, DeviceAddress& address) {
  const DeviceAddress given = std::exchange(address, parts.in_parent(address));
  if (given == address) return;
  const Allocation& part = *context.platform.backend().find(given);
  if (given != part.base) {
    reject(context, FindingKind::OutOfBounds,
           fmt::format("gets a pointer to byte {} of {}, not to its start",
                       static_cast<int64_t>(given - part.base), describe(part)),
           part);
  }
  if (!parts.give_back(given))
    reject(context, FindingKind::UseAfterFree, fmt::format("releases {} a second time", describe(part)),
           part);
  if (!part.freed) end_part(context, parts, given);
}

}  // namespace

void move_to_pools(Backend& backend, std::span<TouchedRange> ranges) {
  const SubAllocationTable* parts = backend.sub_allocations();
  if (parts == nullptr) return;
  for (TouchedRange& range : ranges) {
    const uint64_t size = range.end - range.begin;
    range.begin = parts->in_pool(range.begin);
    range.end = range.begin + size;
  }
}

}  // namespace warpfuzz::device

namespace warpfuzz::detail {

using namespace device;

void* mark_part(const void* pointer, size_t bytes, const char* name, Contents contents) {
  const auto mark = [&](Context& context, SubAllocationTable& parts, DeviceAddress& address) {
    const Call call = context.call();
    Pitched marked = {address};
    context.platform.memory().locate(marked, bytes, false, "marks", call);
    for (const DeviceAddress older : parts.overlapping(address, bytes)) end_part(context, parts, older);
    // Captured work has not run yet, and may still need what the bytes hold.
    if (contents == Contents::Unset && !context.streams.captures().is_capturing())
      parts.forget(address, bytes);
    address =
        parts.mark(address, bytes,
                   {.api = call.api, .name = name != nullptr ? name : "", .host_addresses = *call.stack});
  };
  return translate("mark_sub_allocation", pointer, mark);
}

void* release_part(const void* pointer) { return translate("release_sub_allocation", pointer, release); }

void* pointer_in_pool(const void* pointer) {
  return translate("pool_pointer", pointer, [](Context&, SubAllocationTable& parts, DeviceAddress& address) {
    address = parts.in_parent(address);
  });
}

}  // namespace warpfuzz::detail
