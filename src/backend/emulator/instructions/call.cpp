#include <fmt/core.h>

#include <array>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/barrier.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/instructions/families.hpp"

/// Calls and returns. Arguments and results pass through the threads' stacks, and so keep their unset bytes.
namespace warpfuzz::emulator {
namespace {

using Kind = ptx::Operand::Kind;

constexpr uint32_t kMaxCallDepth = 4096;
constexpr uint32_t kReturnAddressBytes = 8;

[[noreturn]] void fail_call(Warp& warp, const Instruction& in, uint32_t lane, std::string message) {
  hooks::on_bad_jump("call", warp, in, lane, std::move(message));
}

void pass(Warp& warp, LaneMask lanes, const Frame& to, std::span<const StackRange> to_ranges,
          const Frame& from, std::span<const StackRange> from_ranges) {
  for (size_t i = 0; i < std::min(to_ranges.size(), from_ranges.size()); ++i) {
    for (const uint32_t lane : each_lane(lanes)) {
      const uint32_t target = to.stack_base + to_ranges[i].begin;
      const uint32_t source = from.stack_base + from_ranges[i].begin;
      const uint32_t size = std::min(to_ranges[i].size(), from_ranges[i].size());
      warp.stacks.copy(lane, target, source, size);
      hooks::on_value_passed(warp, lane, target, source, size);
    }
  }
}

bool is_running(const Function& function, const Frame& innermost) {
  const Frame* frame = &innermost;
  while (frame != nullptr && frame->function != &function) frame = frame->caller;
  return frame != nullptr;
}

const CallSite& site_of_call(const Instruction& in) { return in.function->calls[in.mode]; }

void enter(Warp& warp, const Instruction& in, LaneMask lanes, const Function& callee) {
  Frame& caller = *warp.frame;
  if (caller.depth == kMaxCallDepth ||
      caller.stack_base + caller.function->stack_bytes + callee.stack_bytes >= kMaxStackBytes) {
    fail_call(warp, in, first_lane(lanes), fmt::format("stack overflow, {} calls deep", caller.depth));
  }
  // The driver sizes the stack itself, unless a recursion keeps it from knowing the need.
  const uint32_t needed = caller.least_real_stack + callee.local_bytes + kReturnAddressBytes;
  const bool recurses = caller.is_in_recursion || is_running(callee, caller);
  if (const uint64_t limit = warp.launch->machine.stack_limits.at(warp.launch->device);
      recurses && needed > limit) {
    fail_call(warp, in, first_lane(lanes),
              fmt::format("stack overflow, {} calls deep: the recursion needs at least {} bytes, and "
                          "cudaLimitStackSize is {}",
                          caller.depth + 1, needed, limit));
  }
  Frame& frame = warp.open_frame(callee, lanes, &caller);
  frame.least_real_stack = needed;
  frame.is_in_recursion = recurses;
  frame.call = &in;
  frame.follow(caller.path == nullptr ? nullptr : caller.path->callees[in.mode]);
  pass(warp, lanes, frame, callee.parameters, caller, site_of_call(in).arguments);
  warp.parked.push_back({&frame, callee.instructions.data(), lanes});
  warp.active &= ~lanes;
  warp.pause();
}

void call_directly(Warp& warp, const Instruction& in, LaneMask lanes) {
  enter(warp, in, lanes, *site_of_call(in).callee);
}

void call_through_pointer(Warp& warp, const Instruction& in, LaneMask lanes) {
  const uint64_t* addresses = warp.values<uint64_t>(in.inputs[0]);
  const auto& functions = warp.launch->kernel.function_at;
  while (lanes != 0) {
    const uint64_t address = addresses[first_lane(lanes)];
    const auto callee = functions.find(address);
    if (callee == functions.end() || callee->second->syntax->is_kernel) {
      fail_call(
          warp, in, first_lane(lanes),
          address == 0 ? "call through a null pointer" : "call through a pointer to no device function");
    }
    const LaneMask alike = lanes & lanes_where([&](uint32_t lane) { return addresses[lane] == address; });
    warp.launch->count_edge(in.site + static_cast<uint32_t>(address / kFunctionAddressStep));
    enter(warp, in, alike, *callee->second);
    lanes &= ~alike;
  }
}

void return_from_call(Warp& warp, const Instruction& /*in*/, LaneMask lanes) {
  Frame& frame = *warp.frame;
  if (frame.caller == nullptr) return exit_lanes(warp);
  pass(warp, lanes, *frame.caller, site_of_call(*frame.call).results, frame, frame.function->results);
  warp.parked.push_back({frame.caller, frame.call + 1, lanes});
  warp.leave_frame(frame, lanes);
  warp.active = 0;
  warp.pause();
}

/// Takes the list at `position`, if there is one, and moves past it.
std::vector<StackRange> take_parameters(Decoder& d, size_t& position) {
  std::vector<StackRange> ranges;
  if (position >= d.operand_count() || d.operand(position).kind != Kind::List) return ranges;
  for (const ptx::Operand& parameter : d.elements(position++)) {
    const std::optional<Placement> placement = d.context().placement_of(parameter);
    if (!placement || !placement->in_frame) Decoder::unsupported("an argument that is no .param variable");
    ranges.push_back(*placement->in_frame);
  }
  return ranges;
}

void decode_call(Decoder& d) {
  d.take("uni");
  size_t position = 0;
  CallSite site{.statement = d.statement(), .results = take_parameters(d, position)};
  const ptx::Operand& target = d.operand(position++);
  site.arguments = take_parameters(d, position);
  if (position < d.operand_count()) d.operand(position);
  KernelContext& kernel = d.context().kernel();
  Function& function = d.context().function();
  Handler handler = call_through_pointer;
  std::vector<Operand> inputs;
  if (target.kind == Kind::Register) {
    kernel.require_address_taken_functions();
    inputs.push_back(d.input(target, ptx::Type::U64));
  } else if (const auto* callee = kernel.module().find(function.unit, target.name);
             callee && callee->function && !callee->function->is_kernel) {
    site.callee = &kernel.require(*callee);
    handler = call_directly;
  } else if (target.name.starts_with("__cuda_syscall_cnp")) {
    Decoder::unsupported("dynamic parallelism, in which a kernel calls the CUDA runtime");
  } else if (handler = find_builtin(target.name, site); handler == nullptr) {
    Decoder::unsupported(
        fmt::format("its callee '{}', which no PTX defines", demangle(std::string(target.name))));
  }
  function.calls.push_back(std::move(site));
  d.emit(handler, {}, inputs).mode(function.calls.size() - 1).flow(Flow::Originates).may_block();
}

void decode_ret(Decoder& d) {
  d.take("uni");
  d.emit(return_from_call, {}, {}).leaves();
}

}  // namespace

IrInstruction make_return(uint32_t statement) {
  return IrInstruction{.instruction = {.handler = return_from_call, .statement = statement}}.leaves();
}

OpcodeTable call_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({{"call", decode_call}, {"ret", decode_ret}});
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
