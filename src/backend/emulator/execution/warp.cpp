#include "backend/emulator/execution/warp.hpp"

#include <algorithm>
#include <cstring>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/comparisons.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/program/reached_lines.hpp"

namespace warpfuzz::emulator {
namespace {

/// Lanes that have run this long while others were ready make way for them.
constexpr uint64_t kStarvationLimit = 1 << 18;
constexpr uint32_t kFrameAlignment = 32;

/// Callees finish before their callers go on.
bool is_behind(const LaneGroup& group, const LaneGroup& other) {
  if (group.frame->depth != other.frame->depth) return group.frame->depth > other.frame->depth;
  return group.frame == other.frame && group.next < other.next;
}

[[gnu::noinline]] void observe(Warp& warp, const Instruction& in, LaneMask lanes) {
  if ((in.watch & WatchComparison) != 0 && lanes != 0) watch_comparison(warp, in, lanes);
  if ((in.watch & WatchFirstRun) != 0 && lanes != 0) reach_lines(in, warp.launch->machine.options);
  hooks::on_instruction(warp, in, lanes);
}

void interpret(Warp& warp) {
  // The frame changes only by way of `resume`.
  const ShadowFile& shadow = warp.frame->shadow;
  const auto observe_if_needed = [&](const Instruction& in, LaneMask lanes) {
    if (in.watch != 0 || shadow.may_concern(in)) [[unlikely]] {
      observe(warp, in, lanes);
    }
  };
  const Instruction* in = warp.next;
  uint64_t executed = warp.executed;
  while (in < warp.stop_at) {
    ++executed;
    if (in->step == Step::Steers) {
      warp.next = in + 1;
      warp.executed = executed;
      observe_if_needed(*in, warp.active);
      in->handler(warp, *in, warp.active);
      in = warp.next;
      continue;
    }
    LaneMask lanes = warp.active;
    if (in->step == Step::Guarded) [[unlikely]] {
      lanes &= warp.predicate(in->guard);
    }
    observe_if_needed(*in, lanes);
    if (lanes != 0) [[likely]] {
      in->handler(warp, *in, lanes);
    }
    ++in;
  }
  warp.next = in;
  warp.executed = executed;
}

}  // namespace

void Warp::set_value(const Operand& operand, uint32_t lane, uint64_t bits) const {
  if (operand.is_predicate()) {
    set_predicate(operand, (bits & 1) != 0 ? kAllLanes : 0, kLaneBit[lane]);
  } else if (operand.is_wide()) {
    values<uint64_t>(operand)[lane] = bits;
  } else {
    values<uint32_t>(operand)[lane] = static_cast<uint32_t>(bits);
  }
}

[[gnu::flatten]] void Warp::start(LaneMask lanes) {
  live = lanes;
  active = resting = 0;
  executed = diverged_since = changes_at_last_poll = executed_at_last_poll = 0;
  polled = polled_since_clock = false;
  futile_polls = 0;
  at_cluster_barrier = past_cluster_arrival = have_started_dependents = product_groups = register_count = 0;
  hooks::on_warp_started(*this);
  // Every frame is spare unless a launch was cut short.
  if (spare_frames.size() != frames.size()) {
    spare_frames.clear();
    for (const std::unique_ptr<Frame>& each : frames) spare_frames.push_back(each.get());
  }
  const Function& entry = launch->kernel.functions.front();
  Frame& first = open_frame(entry, lanes, nullptr);
  first.follow(&launch->kernel.call_paths.front());
  parked.clear();
  parked.emplace_back(&first, entry.instructions.data(), lanes);
}

Frame& Warp::open_frame(const Function& function, LaneMask lanes, Frame* caller) {
  if (spare_frames.empty()) spare_frames.push_back(frames.emplace_back(std::make_unique<Frame>()).get());
  Frame& opened = *spare_frames.back();
  spare_frames.pop_back();
  MemoryMeter& meter = launch->machine.memory.meter();
  const size_t rows = function.frame.bytes / sizeof(Lanes<uint32_t>) + 1;
  if (opened.registers.size() < rows) {
    opened.registers = MeteredArray<Lanes<uint32_t>>(meter, rows);
    std::fill_n(opened.registers.data(), rows, Lanes<uint32_t>{});
  }
  for (const Operand& undefined : function.frame.undefined) {
    std::memset(reinterpret_cast<std::byte*>(opened.registers.data()) + undefined.offset, 0,
                storage_bytes(undefined.bytes));
  }
  opened.shadow.reset(function.frame.slots);
  opened.function = &function;
  opened.constants = (caller == nullptr ? launch->constants : function.constants).data();
  opened.lanes = lanes;
  opened.caller = caller;
  opened.least_real_stack = 0;
  opened.is_in_recursion = false;
  opened.depth = caller == nullptr ? 0 : caller->depth + 1;
  opened.stack_base =
      caller == nullptr ? 0 : round_up(caller->stack_base + caller->function->stack_bytes, kFrameAlignment);
  if (function.stack_bytes != 0)
    stacks.open_frame(meter, lanes, opened.stack_base, opened.stack_base + function.stack_bytes);
  return opened;
}

void Warp::leave_frame(Frame& left, LaneMask lanes) {
  left.lanes &= ~lanes;
  if (left.lanes == 0) spare_frames.push_back(&left);
}

void Warp::move_to(const LaneGroup& group) {
  bind(*group.frame);
  next = group.next;
  stop_at = frame->function->instructions.data() + frame->function->instructions.size();
}

bool Warp::resume() {
  if (parked.empty()) return false;
  if (parked.size() != 1 || resting != 0) return resume_among_groups();
  const LaneGroup& only = parked.front();
  if (only.wait != Wait::None) return false;
  move_to(only);
  active = only.lanes;
  parked.clear();
  return true;
}

[[gnu::noinline]] bool Warp::resume_among_groups() {
  const LaneGroup* behind = nullptr;
  for (const LaneGroup& group : parked) {
    if (group.wait != Wait::None || (group.lanes & ~resting) == 0) continue;
    if (behind == nullptr || is_behind(group, *behind)) behind = &group;
  }
  if (behind == nullptr) {
    resting = 0;
    return false;
  }
  move_to(*behind);
  std::erase_if(parked, [&](const LaneGroup& group) {
    if (group.wait != Wait::None || group.frame != frame) return false;
    if (group.next > next) stop_at = std::min(stop_at, group.next);
    if (group.next == next) active |= group.lanes;
    return group.next == next;
  });
  resting &= ~active;
  return true;
}

LaneMask Warp::ready_lanes() const {
  LaneMask ready = active;
  for (const LaneGroup& group : parked) ready |= group.wait == Wait::None ? group.lanes : 0;
  return ready;
}

void run_turn(Warp& warp, uint64_t instructions) {
  warp.turn_end = warp.executed + instructions;
  while (warp.executed < warp.turn_end && warp.resume()) {
    hooks::on_lanes_running(warp);
    interpret(warp);
    if (warp.active == 0) continue;
    if (warp.parked.empty()) warp.diverged_since = warp.executed;
    if (warp.executed - warp.diverged_since > kStarvationLimit && warp.executed >= warp.turn_end) {
      warp.resting |= warp.active;
      warp.diverged_since = warp.executed;
    }
    warp.park();
  }
}

}  // namespace warpfuzz::emulator
