#include "backend/emulator/checks/loop_state.hpp"

#include <algorithm>
#include <cstring>

#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

const uint32_t* register_words(const Frame& frame) { return frame.registers[0].data(); }

/// The lanes that a word of a frame's registers belongs to, as a mask for that word.
uint32_t live_bits(const Frame& frame, size_t word) {
  const FrameLayout& layout = frame.function->frame;
  const size_t offset = word * sizeof(uint32_t);
  if (offset >= layout.predicate_offset) return frame.lanes;
  return has_lane(frame.lanes, (offset < layout.narrow_offset ? word / 2 : word) % kWarpSize) ? ~0U : 0;
}

void append_frame(Warp& warp, const Frame& frame, std::vector<uint32_t>& state) {
  const size_t words = frame.function->frame.bytes / sizeof(uint32_t);
  for (size_t word = 0; word < words; ++word) {
    state.push_back(register_words(frame)[word] & live_bits(frame, word));
  }
  const uint32_t bytes = frame.function->stack_bytes;
  for (const uint32_t lane : each_lane(bytes == 0 ? 0 : frame.lanes)) {
    const size_t start = state.size();
    state.resize(start + round_up(bytes, sizeof(uint32_t)) / sizeof(uint32_t));
    std::memcpy(&state[start], warp.stacks.page().data + warp.stacks.position(lane, frame.stack_base), bytes);
  }
}

/// All that a warp's future depends on, but shared and global memory. The running frame's registers come
/// first.
std::vector<uint32_t> state_of(Warp& warp) {
  std::vector<LaneGroup> groups = warp.parked;
  std::ranges::sort(groups, {}, &LaneGroup::lanes);
  groups.insert(groups.begin(), {warp.frame, warp.next, warp.active});
  std::vector<uint32_t> state;
  std::vector<const Frame*> seen;
  const auto append_position = [&](const Instruction* in) {
    state.push_back(static_cast<uint32_t>(reinterpret_cast<uintptr_t>(in)));
  };
  for (const LaneGroup& group : groups) {
    for (const Frame* frame = group.frame; frame != nullptr && std::ranges::count(seen, frame) == 0;
         frame = frame->caller) {
      seen.push_back(frame);
      append_frame(warp, *frame, state);
      append_position(frame->caller != nullptr ? frame->call : nullptr);
    }
    append_position(group.next);
    state.insert(state.end(), {group.lanes, static_cast<uint32_t>(group.wait)});
  }
  return state;
}

}  // namespace

// A register that matters and is live here is live throughout the loop, so it shares its place with no
// counter.
std::vector<uint32_t> state_at(Warp& warp, const Instruction& branch, Bearing left_out) {
  std::vector<uint32_t> state = state_of(warp);
  for (const Instruction* in = warp.next; in < &branch; ++in) {
    for (const Operand& result : in->all_results().first(in->bearing >= left_out ? in->result_count : 0)) {
      uint32_t* words = &state[result.offset / sizeof(uint32_t)];
      if (result.is_predicate()) words[0] &= ~warp.active;
      for (const uint32_t lane : each_lane(result.is_predicate() ? 0 : warp.active)) {
        const size_t width = result.is_wide() ? 2 : 1;
        std::fill_n(words + lane * width, width, 0);
      }
    }
  }
  return state;
}

bool has_recurred(Warp& warp, const Instruction& branch, LoopWatch& watch) {
  const Frame& frame = *warp.frame;
  if (watch.telltale * sizeof(uint32_t) < frame.function->frame.bytes &&
      (register_words(frame)[watch.telltale] & live_bits(frame, watch.telltale)) !=
          watch.snapshot[watch.telltale]) {
    return false;
  }
  const std::vector<uint32_t> state = state_at(warp, branch);
  if (state == watch.snapshot) return true;
  const size_t word = std::ranges::mismatch(state, watch.snapshot).in1 - state.begin();
  // A word from which counters were left out cannot be compared with the register as it is.
  const bool is_whole = word * sizeof(uint32_t) < frame.function->frame.predicate_offset &&
                        state[word] == (register_words(frame)[word] & live_bits(frame, word));
  watch.telltale = is_whole ? word : LoopWatch::kNoTelltale;
  return false;
}

void OutermostLoop::note(const Warp& warp, const Instruction& end) {
  const uint32_t its_depth = warp.frame->depth;
  if (branch != nullptr &&
      (its_depth != depth ? its_depth > depth : end.function != branch->function || &end <= branch))
    return;
  *this = {&end, its_depth};
}

}  // namespace warpfuzz::checks
