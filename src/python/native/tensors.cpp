// These functions move the operands of an operator that the host computes. Each move is a routine in the
// operator's stream, so it is held to bounds, unset bytes and stream order, and gives the host no order.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "device/context.hpp"
#include "device/routine_memory.hpp"
#include "harness/run/agent.hpp"
#include "harness/run/membership.hpp"
#include "support/errors.hpp"

namespace warpfuzz::python {

using device::Operand;
using device::RoutineMemory;

/// A strided tensor in device memory. On the host its elements are packed, in the order of its dimensions.
struct TensorView {
  struct Dimension {
    uint64_t size;
    uint64_t stride;  ///< It counts elements.
  };

  DeviceAddress base;
  uint64_t element_bytes;
  uint64_t device;
  device::StreamHandle stream;
  uint64_t rank;

  /// They follow this header, the outermost first.
  std::span<const Dimension> dimensions() const {
    return {reinterpret_cast<const Dimension*>(this + 1), rank};
  }
};

namespace {

using Dimensions = std::vector<TensorView::Dimension>;
using VisitSlice =
    std::function<void(RoutineMemory& memory, const Operand& slice, uint64_t first, uint64_t count)>;

/// Joins the dimensions that follow each other without a gap. The result has two or more, and ends with a
/// contiguous one.
Dimensions joined_dimensions(const TensorView& view) {
  Dimensions joined = {{1, 1}};
  for (const auto& [size, stride] : view.dimensions()) {
    if (size == 1) continue;
    if (joined.back().size == 1 || joined.back().stride == size * stride) {
      joined.back() = {joined.back().size * size, stride};
    } else {
      joined.push_back({size, stride});
    }
  }
  if (joined.back().stride != 1) joined.push_back({1, 1});
  if (joined.size() == 1) joined.insert(joined.begin(), {1, joined[0].size});
  return joined;
}

void visit_slices(RoutineMemory& memory, const TensorView& view, const char* name, const VisitSlice& visit) {
  Dimensions outer = joined_dimensions(view);
  Operand slice = {
      .name = name, .element_bytes = view.element_bytes, .rows = outer.back().size, .names_shape = true};
  outer.pop_back();
  slice.columns = outer.back().size;
  slice.pitch = outer.back().stride;
  outer.pop_back();
  uint64_t slices = 1;
  for (const TensorView::Dimension& dimension : outer) slices *= dimension.size;
  for (uint64_t index = 0; index < slices; ++index) {
    slice.base = view.base;
    uint64_t rest = index;
    for (auto dimension = outer.rbegin(); dimension != outer.rend(); rest /= dimension++->size)
      slice.base += rest % dimension->size * dimension->stride * view.element_bytes;
    visit(memory, slice, index * slice.rows * slice.columns, slice.rows * slice.columns);
  }
}

/// The core keeps the name of a call for as long as it likes.
std::string_view kept_name(const char* name) {
  static auto* const names = new std::set<std::string, std::less<>>;
  const std::lock_guard lock(device::core_mutex());
  const auto known = names->find(std::string_view(name));
  return known != names->end() ? *known : *names->emplace(name).first;
}

/// Runs each pass over all the slices, and returns a `cudaError_t` once they have been executed.
int move_operand(const char* operator_name, const char* name, const TensorView& view,
                 std::initializer_list<VisitSlice> passes) {
  return static_cast<int>(
      device::enter_core(kept_name(operator_name), device::AfterFault::Fails, [&](device::Context& context) {
        const device::Call call = context.call();
        device::Stream& stream = context.streams.stream(view.stream, static_cast<int>(view.device));
        if (stream.capture != nullptr)
          throw Refusal(fmt::format(
              "the program captures {} in a CUDA graph, which warpfuzz does not implement", operator_name));
        const auto compute = [&](RoutineMemory& memory) {
          for (const VisitSlice& pass : passes) visit_slices(memory, view, name, pass);
        };
        context.streams.submit(stream, {device::Routine{compute, false}, call});
        context.streams.dispatcher().finish(&stream.clock, call);
      }));
}

VisitSlice spreading(const bool* unset, DeviceAddress unset_byte) {
  return [=](RoutineMemory& memory, const Operand& slice, uint64_t first, uint64_t count) {
    memory.spread_unset(slice, {unset + first, count}, unset_byte);
  };
}

}  // namespace

extern "C" {

void warpfuzz_count_operator() {
  if (const run::Membership* run = run::membership_of_run()) ++run->shared().operator_calls;
}

/// Reports the elements that nothing has written.
int warpfuzz_read(const char* operator_name, const char* name, const TensorView* view, std::byte* elements) {
  return move_operand(operator_name, name, *view,
                      {[&](RoutineMemory& memory, const Operand& slice, uint64_t first, uint64_t) {
                        std::ranges::copy(memory.read(slice), elements + first * slice.element_bytes);
                      }});
}

/// Flags those elements instead, and gives the address of an unset byte if there is one.
int warpfuzz_peek(const char* operator_name, const char* name, const TensorView* view, std::byte* elements,
                  bool* unset, DeviceAddress* unset_byte) {
  return move_operand(operator_name, name, *view,
                      {[&](RoutineMemory& memory, const Operand& slice, uint64_t first, uint64_t count) {
                        const uint64_t bytes = slice.element_bytes;
                        if (const auto found = memory.peek(slice, {elements + first * bytes, count * bytes},
                                                           {unset + first, count}))
                          *unset_byte = *found;
                      }});
}

int warpfuzz_write(const char* operator_name, const char* name, const TensorView* view,
                   const std::byte* elements) {
  return move_operand(operator_name, name, *view,
                      {[&](RoutineMemory& memory, const Operand& slice, uint64_t first, uint64_t count) {
                        memory.write(slice,
                                     {elements + first * slice.element_bytes, count * slice.element_bytes});
                      }});
}

/// The flagged elements become unset, as if they were copied from `unset_byte`, which may lie in this tensor.
int warpfuzz_write_partly(const char* operator_name, const char* name, const TensorView* view,
                          const std::byte* elements, const bool* unset, DeviceAddress unset_byte) {
  const auto write = [&](RoutineMemory& memory, const Operand& slice, uint64_t first, uint64_t count) {
    const uint64_t bytes = slice.element_bytes;
    memory.write_unflagged(slice, {elements + first * bytes, count * bytes}, {unset + first, count});
  };
  return move_operand(operator_name, name, *view, {spreading(unset, unset_byte), write});
}

/// Does only that, and leaves the other elements alone.
int warpfuzz_leave_unset(const char* operator_name, const char* name, const TensorView* view,
                         const bool* unset, DeviceAddress unset_byte) {
  return move_operand(operator_name, name, *view, {spreading(unset, unset_byte)});
}

}  // extern "C"

}  // namespace warpfuzz::python
