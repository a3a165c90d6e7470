// These functions tell the core which of a script's lines makes a call, and what its memory is for.
#include <utility>

#include "device/context.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz::python {

using Stack = std::shared_ptr<const device::CallStack>;

extern "C" {

void warpfuzz_add_framework(const char* path_prefix) { device::add_framework(path_prefix); }

/// The innermost frame is the first. The result lasts for ever.
const Stack* warpfuzz_new_stack(size_t depth, const char* const* functions, const char* const* files,
                                const uint32_t* lines) {
  std::vector<SourceFrame> frames(depth);
  for (size_t i = 0; i < depth; ++i) frames[i] = {functions[i], files[i], lines[i]};
  return new Stack(device::script_stack(std::move(frames)));
}

/// Blames the thread's CUDA calls on `stack`, with an argument on each line of `arguments`. Pass the result
/// to `warpfuzz_leave_call`.
const device::ScriptCall* warpfuzz_enter_call(const Stack* stack, const char* arguments) {
  const std::vector<std::string_view> lines = split_lines(arguments);
  return std::exchange(device::calling_thread().script_call,
                       new device::ScriptCall{*stack, {lines.begin(), lines.end()}});
}

void warpfuzz_leave_call(const device::ScriptCall* outer) {
  delete std::exchange(device::calling_thread().script_call, outer);
}

void warpfuzz_describe(DeviceAddress base, const char* description, const Stack* stack) {
  device::enter_core("describing a tensor", device::AfterFault::Works, [&](device::Context& context) {
    Allocation* allocation = context.platform.backend().find(base);
    if (allocation == nullptr) return;
    allocation->origin.description = description;
    allocation->origin.host_addresses = **stack;
  });
}

/// Gives the compute capability, such as 90, without starting a device.
int warpfuzz_architecture() { return device::configured_model().architecture(); }

/// The thread's CUDA calls fail from then on, unless the process ends.
void warpfuzz_refuse(const char* message) {
  device::enter_core("a refusal", device::AfterFault::Works,
                     [&](device::Context&) { throw Refusal(message); });
}

/// The result lasts until the thread's next call.
const char* warpfuzz_demangle(const char* symbol) {
  static thread_local std::string name;
  return (name = demangle(symbol)).c_str();
}

}  // extern "C"

}  // namespace warpfuzz::python
