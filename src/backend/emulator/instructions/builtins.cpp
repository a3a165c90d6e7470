#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/instructions/device_printf.hpp"
#include "backend/emulator/instructions/families.hpp"

/// The functions that PTX may call without defining them.
namespace warpfuzz::emulator {
namespace {

/// One lane's view of a call.
struct Call {
  Warp& warp;
  const Instruction& in;
  uint32_t lane;

  const CallSite& site() const { return in.function->calls[in.mode]; }
  uint32_t position(const StackRange& range) const {
    return warp.stacks.position(lane, warp.frame->stack_base + range.begin);
  }

  uint64_t argument(size_t index) const {
    const StackRange& range = site().arguments[index];
    uint64_t value = 0;
    std::memcpy(&value, warp.stacks.page().data + position(range),
                std::min<size_t>(range.size(), sizeof value));
    return value;
  }
  std::string string_at(uint64_t address) const { return read_string(warp, in, lane, address); }

  void give(uint64_t value) const {
    if (site().results.empty()) return;
    const StackRange& range = site().results.front();
    const uint32_t size = std::min<uint32_t>(range.size(), sizeof value);
    std::memcpy(warp.stacks.page().data + position(range), &value, size);
    warp.stacks.page().unset.assign(position(range), size, false);
  }
};

void print(const Call& call) {
  uint64_t address = call.argument(1);
  uint64_t count = 0;
  const auto next = [&](uint8_t bytes) {
    ++count;
    address = round_up(address, bytes) + bytes;
    return read_value(call.warp, call.in, call.lane, address - bytes, bytes);
  };
  if (call.argument(0) == 0) return call.give(~uint64_t{0});
  const std::string text = expand_printf(call.string_at(call.argument(0)),
                                         {next, [&](uint64_t at) { return call.string_at(at); }});
  call.warp.launch->machine.has_printed.at(call.warp.launch->device) = true;
  if (const auto& output = call.warp.launch->machine.options.on_printf) output(text);
  call.give(count);
}

void allocate(const Call& call) {
  const uint64_t address =
      call.warp.launch->machine.memory.allocate_from_heap(call.warp.launch->device, call.argument(0));
  call.warp.launch->changes += address != 0 ? 1 : 0;
  call.give(address);
}

void release(const Call& call) {
  const uint64_t address = call.argument(0);
  if (address == 0) return;
  Launch& launch = *call.warp.launch;
  const GlobalMemory::Entry* entry = launch.machine.memory.find(address);
  if (entry == nullptr || entry->allocation.freed || entry->allocation.base != address ||
      entry->allocation.origin.kind != MemoryKind::DeviceHeap) {
    return hooks::on_bad_free(call.warp, call.in, call.lane, address);
  }
  launch.machine.memory.release(address, {});
}

void fail_assertion(const Call& call) {
  Finding finding{.kind = FindingKind::DeviceAssert,
                  .message = fmt::format("assertion failed: {}", call.string_at(call.argument(0))),
                  .sites = {hooks::site_of("assertion", call.warp, call.lane, call.in)}};
  // The assertion knows its line even in a build without line information.
  if (SourceFrame& frame = finding.sites.front().stack.front(); frame.line == 0) {
    frame.file = call.string_at(call.argument(1));
    frame.line = static_cast<uint32_t>(call.argument(2));
  }
  hooks::on_assertion_failed(*call.warp.launch, std::move(finding));
}

template <void (*Function)(const Call&)>
void for_each_lane(Warp& warp, const Instruction& in, LaneMask lanes) {
  warp.launch->had_effect = true;
  for (const uint32_t lane : each_lane(lanes)) Function({warp, in, lane});
}

struct Builtin {
  std::string_view name;
  size_t arguments;
  Handler handler;
};

constexpr auto kBuiltins = std::to_array<Builtin>({
    {"vprintf", 2, for_each_lane<print>},
    {"malloc", 1, for_each_lane<allocate>},
    {"__nv_aligned_device_malloc_impl", 2, for_each_lane<allocate>},
    {"free", 1, for_each_lane<release>},
    {"__assertfail", 5, for_each_lane<fail_assertion>},
});

}  // namespace

Handler find_builtin(std::string_view name, const CallSite& call) {
  const auto* found = std::ranges::find(kBuiltins, name, &Builtin::name);
  return found != kBuiltins.end() && found->arguments == call.arguments.size() ? found->handler : nullptr;
}

}  // namespace warpfuzz::emulator
