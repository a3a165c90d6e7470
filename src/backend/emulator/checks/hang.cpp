#include "backend/emulator/checks/hang.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "backend/emulator/checks/sync_misuse.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "model/function_names.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

constexpr uint64_t kQuietBeforeWatching = 1 << 14;
constexpr size_t kMaxSites = 12;
constexpr uint64_t kTimePerReading = 10'000;
/// Five hours of nanoseconds.
constexpr uint64_t kLongestTimeout = uint64_t{1} << 44;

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

bool has_recurred(Warp& warp, LoopWatch& watch) {
  const Frame& frame = *warp.frame;
  const bool telltale_is_register = watch.telltale * sizeof(uint32_t) < frame.function->frame.bytes;
  if (telltale_is_register && (register_words(frame)[watch.telltale] & live_bits(frame, watch.telltale)) !=
                                  watch.snapshot[watch.telltale]) {
    return false;
  }
  const std::vector<uint32_t> state = state_of(warp);
  if (state == watch.snapshot) return true;
  watch.telltale = std::min<size_t>(std::ranges::mismatch(state, watch.snapshot).in1 - state.begin(),
                                    watch.snapshot.size() - 1);
  return false;
}

/// The outermost loop is the one to blame, wherever in it the cycle was noticed.
void note_loop(const Warp& warp, const Instruction& branch, LoopWatch& watch) {
  const uint32_t depth = warp.frame->depth;
  if (watch.widest != nullptr &&
      (depth != watch.widest_depth ? depth > watch.widest_depth
                                   : branch.function != watch.widest->function || &branch <= watch.widest))
    return;
  watch.widest = &branch;
  watch.widest_depth = depth;
}

/// The statement that called the group's function, which tells the uses of a function apart.
uint32_t call_of(const LaneGroup& group) {
  return group.frame->caller == nullptr ? 0 : group.frame->call->statement;
}

Site group_site(Warp& warp, const LaneGroup& group) {
  const auto site = [&](std::string_view doing, const Instruction& in) {
    return site_of(fmt::format("warp {}, {}: {}", warp.index, describe_lanes(group.lanes), doing),
                   *warp.launch, warp.block->ordinal, warp.index * kWarpSize + first_lane(group.lanes), in,
                   group.frame->function == in.function ? group.frame : nullptr);
  };
  const LoopWatch& watch = warp.records.loops;
  if (group.wait == Wait::None)
    return watch.widest != nullptr ? site("looping", *watch.widest) : site("running", *group.next);
  const Instruction& in = group.waiting_in();
  if (group.wait == Wait::Barrier) return site(fmt::format("waiting at barrier {}", group.barrier), in);
  warp.bind(*group.frame);
  return site(fmt::format("waiting in {} with mask {:#010x}", mnemonic_of(in),
                          warp.values<uint32_t>(in.inputs[1])[first_lane(group.lanes)]),
              in);
}

/// Who is where, one site for each place. Loops come first, then collectives, each in the order of the code,
/// so that the site to blame is a cause and not a victim.
std::vector<Site> whereabouts(std::span<Block* const> blocks) {
  using Place = std::tuple<Wait, std::string_view, uint32_t, uint32_t>;
  std::map<Place, Site> places;
  for (Block* block : blocks) {
    for (Warp& warp : block->warps()) {
      std::vector<LaneGroup> groups;
      for (LaneGroup group : warp.parked) {
        if ((group.lanes & warp.records.loops.repeating) != 0 ||
            (group.wait == Wait::Barrier && warp.records.loops.widest != nullptr))
          group.wait = Wait::None;
        const auto twin = std::ranges::find_if(groups, [&](const LaneGroup& other) {
          return other.next == group.next && other.wait == group.wait && call_of(other) == call_of(group);
        });
        (twin == groups.end() ? groups.emplace_back(group) : *twin).lanes |= group.lanes;
      }
      for (const LaneGroup& group : groups) {
        const Instruction* widest = warp.records.loops.widest;
        const Instruction& in = group.wait != Wait::None ? group.waiting_in()
                                : widest != nullptr      ? *widest
                                                         : *group.next;
        const Place place{group.wait, in.function->syntax->name, in.statement, call_of(group)};
        if (!places.contains(place)) places.emplace(place, group_site(warp, group));
      }
    }
  }
  std::multimap<std::pair<Wait, uint32_t>, Site> by_line;
  for (auto& [place, site] : places)
    by_line.emplace(std::pair(std::get<Wait>(place), blamed_frame(site)->line), site);
  std::vector<Site> sites;
  for (auto& [line, site] : by_line) {
    if (sites.size() < kMaxSites) sites.push_back(std::move(site));
  }
  return sites;
}

std::vector<Site> whereabouts(const Launch& launch) {
  std::vector<Block*> blocks;
  blocks.reserve(launch.resident.size());
  for (const std::unique_ptr<Block>& block : launch.resident) blocks.push_back(block.get());
  return whereabouts(blocks);
}

}  // namespace

void report_deadlock(Block& block) {
  const Launch& launch = *block.warps().front().launch;
  for (Warp& warp : block.warps()) warp.records.loops = {};
  const std::vector<Site> sites = whereabouts(std::array{&block});
  judge_deadlock(block, sites);
  launch.machine.reporter.fail(launch,
                               {.kind = FindingKind::Hang,
                                .message = "deadlock: every thread of the block waits for another",
                                .sites = sites},
                               LaunchStatus::Hang);
}

void HangDetector::on_backward_branch(Warp& warp, const Instruction& branch) const {
  if (events() != events_) return;
  LoopWatch& watch = warp.records.loops;
  note_loop(warp, branch, watch);
  if ((warp.active & ~watch.repeating) != 0 && watch.snapshot_at == nullptr) {
    watch.snapshot = state_of(warp);
    watch.snapshot_at = &branch;
    watch.telltale = 0;
    watch.ran_before_snapshot |= std::exchange(watch.ran, warp.active);
  } else if (watch.snapshot_at == &branch && has_recurred(warp, watch)) {
    watch.repeating |= watch.ran;
    watch.snapshot_at = nullptr;
  }
  if ((warp.active & ~watch.repeating) != 0) return;
  warp.resting |= warp.active;
  warp.pause();
}

uint64_t HangDetector::events() const { return launch_.changes + clock_ticks_; }

uint64_t HangDetector::read_clock(Warp& warp) {
  const bool polls = std::exchange(warp.polled_since_clock, false);
  if (std::exchange(changes_at_last_tick_, launch_.changes) != launch_.changes) time_spent_polling_ = 0;
  if (polls && time_spent_polling_ > kLongestTimeout) return launch_.machine.clock;
  const uint64_t step = kTimePerReading + (polls ? time_spent_polling_ / 1024 : 0);
  time_spent_polling_ += step;
  ++clock_ticks_;
  return launch_.machine.clock += step;
}

void HangDetector::start_watching() {
  watching_ = true;
  for (const std::unique_ptr<Block>& block : launch_.resident) {
    for (Warp& warp : block->warps()) warp.records.loops = {};
  }
}

bool HangDetector::proves_hang(uint64_t executed) {
  if (events() != events_) {
    events_ = events();
    quiet_since_ = executed;
    next_watch_after_ = kQuietBeforeWatching;
    watching_ = false;
    return false;
  }
  const auto is_stuck = [](const Warp& warp) {
    const LoopWatch& watch = warp.records.loops;
    return ((watch.ran | watch.ran_before_snapshot | warp.ready_lanes()) & ~watch.repeating) == 0;
  };
  const auto all_stuck = [&](const std::unique_ptr<Block>& block) {
    return std::ranges::all_of(block->warps(), is_stuck);
  };
  if (watching_ && std::ranges::all_of(launch_.resident, all_stuck)) return true;
  if (executed - quiet_since_ >= next_watch_after_) {
    next_watch_after_ = 2 * (executed - quiet_since_);
    start_watching();
  }
  return false;
}

void report_endless_loop(const Launch& launch, std::span<const Launch* const> others,
                         const Finding& context) {
  Finding finding = {.kind = FindingKind::Hang,
                     .message = "a loop never ends: its state repeats, and no thread changes memory",
                     .sites = whereabouts(launch)};
  if (!others.empty()) {
    finding.message = "deadlock: each of these kernels waits for memory that none of them changes: " +
                      kernel_title(launch.kernel.info.name);
  }
  for (const Launch* other : others) {
    const std::string title = kernel_title(other->kernel.info.name);
    finding.message += ", " + title;
    finding.sites.push_back(whereabouts(*other).front());
    finding.sites.back().role = fmt::format("kernel {}, {}", title, finding.sites.back().role);
  }
  if (!context.message.empty()) finding.message += "\n" + context.message;
  finding.sites.insert(finding.sites.end(), context.sites.begin(), context.sites.end());
  launch.machine.reporter.fail(launch, std::move(finding), LaunchStatus::Hang);
}

void report_exhausted_budget(const Launch& launch) {
  launch.machine.reporter.fail(launch,
                               {.kind = FindingKind::Hang,
                                .message = fmt::format("the kernel has not ended after {} warp instructions",
                                                       launch.machine.settings.instruction_budget),
                                .sites = whereabouts(launch),
                                .unproven = true},
                               LaunchStatus::Hang);
}

}  // namespace warpfuzz::checks
