#include "cuda/libraries/library_call.hpp"

#include <fmt/core.h>

#include <cstring>

#include "cuda/libraries/refusal.hpp"
#include "support/errors.hpp"

namespace warpfuzz::libraries {
namespace {

/// The real libraries crash on these.
void require_host_pointer(Context& context, std::string_view name, const void* pointer) {
  if (context.platform.memory().origin_of(device::address_of(pointer)) != device::Space::Device) return;
  context.platform.reporter().reject(
      context.call(),
      {.kind = FindingKind::OutOfBounds,
       .message = fmt::format("{} gets a {} pointer for {}, but its pointer mode is the host's", context.api,
                              pointer == nullptr ? "null" : "device", name)});
}

}  // namespace

int library_call(const Statuses& statuses, std::string_view api, AfterFault after_fault, device::Body body) {
  std::optional<Problem> problem;
  // The manuals know cublasSgemm_v2 as cublasSgemm.
  const device::Error error =
      device::enter_core(api.substr(0, api.find("_v2")), after_fault, [&](Context& context) {
        try {
          body(context);
        } catch (const Problem& thrown) {
          problem = thrown;
        }
      });
  if (error != device::Error::Success) problem = Problem::ExecutionFailed;
  return problem ? statuses.at(static_cast<size_t>(*problem)) : 0;
}

int refuse_routine(const char* name) { return static_cast<int>(device::refuse_unimplemented(name)); }

void refuse_argument(const Context& context, std::string_view what) {
  throw Refusal(
      fmt::format("the program calls {} with {}, which warpfuzz does not implement", context.api, what));
}

void demand_known(const Context& context, DataType type) {
  if (size_of(type) == 0)
    refuse_argument(context, fmt::format("the cudaDataType {}", static_cast<int>(type)));
}

Transposition checked(Transposition transposition) {
  demand(transposition >= Transposition::None && transposition <= Transposition::ConjugateTranspose);
  return transposition;
}

void reject_handle(Context& context) {
  context.platform.reporter().reject(
      context.call(),
      {.kind = FindingKind::UseAfterFree,
       .message = fmt::format("{} gets a handle or descriptor that has been destroyed, or was never created",
                              context.api)});
}

void Queue::set_pointer_mode(int mode) {
  demand(mode == 0 || mode == 1);
  pointer_mode = mode;
}

Scalar Queue::scalar(Context& context, const char* name, const void* pointer, DataType type) const {
  if (pointer_mode != 0) return {.on_device = Matrix::vector(name, pointer, type, 1)};
  require_host_pointer(context, name, pointer);
  return {Values(1, 1, type, {static_cast<const std::byte*>(pointer), size_of(type)}).at(0)};
}

void Queue::submit(Context& context, std::function<void(RoutineMemory&)> routine) const {
  context.streams.submit(context.stream(stream), {device::Routine{std::move(routine)}, context.call()});
}

void Queue::submit_and_wait(Context& context, std::function<void(RoutineMemory&)> routine) const {
  const device::Call call = context.call();
  device::Stream& own = context.stream(stream);
  submit(context, std::move(routine));
  context.streams.synchronize(own, call);
}

void Queue::submit_for(Context& context, void* result, size_t size,
                       const std::function<std::vector<std::byte>(RoutineMemory&)>& routine) const {
  if (pointer_mode != 0) {
    return submit(context, [=](RoutineMemory& memory) {
      memory.write({"the result", device::address_of(result), size}, routine(memory));
    });
  }
  require_host_pointer(context, "its result", result);
  // A capture fails here, but may still hold the routine.
  const auto bytes = std::make_shared<std::vector<std::byte>>();
  submit_and_wait(context, [=](RoutineMemory& memory) { *bytes = routine(memory); });
  demand(bytes->size() == size, Problem::ExecutionFailed);
  std::memcpy(result, bytes->data(), size);
}

}  // namespace warpfuzz::libraries
