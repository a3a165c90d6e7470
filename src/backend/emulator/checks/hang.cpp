#include "backend/emulator/checks/hang.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "backend/emulator/checks/mbarriers.hpp"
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

/// The statement that called the group's function, which tells the uses of a function apart.
uint32_t call_of(const LaneGroup& group) {
  return group.frame->caller == nullptr ? 0 : group.frame->call->statement;
}

/// Splits lanes that wait in a collective by the masks that they gave it.
std::vector<LaneGroup> split_by_mask(Warp& warp, const LaneGroup& group) {
  if (group.wait != Wait::Collective) return {group};
  warp.bind(*group.frame);
  const uint32_t* masks = warp.values<uint32_t>(group.waiting_in().inputs[1]);
  std::vector<LaneGroup> parts;
  for (LaneMask rest = group.lanes; rest != 0; rest &= ~parts.back().lanes) {
    parts.push_back(group);
    parts.back().lanes =
        rest & lanes_where([&](uint32_t lane) { return masks[lane] == masks[first_lane(rest)]; });
  }
  return parts;
}

Site group_site(Warp& warp, const LaneGroup& group) {
  const auto site = [&](std::string_view doing, const Instruction& in) {
    return site_of(fmt::format("warp {}, {}: {}", warp.index, describe_lanes(group.lanes), doing),
                   *warp.launch, warp.block->ordinal, warp.index * kWarpSize + first_lane(group.lanes), in,
                   group.frame->function == in.function ? group.frame : nullptr);
  };
  const LoopWatch& watch = warp.records.loops;
  if (group.wait == Wait::None)
    return watch.outermost.branch != nullptr ? site("looping", *watch.outermost.branch)
                                             : site("running", *group.next);
  const Instruction& in = group.waiting_in();
  if (group.wait == Wait::Barrier) return site(fmt::format("waiting at barrier {}", group.barrier), in);
  if (group.wait == Wait::Condition) return site(fmt::format("waiting in {}", mnemonic_of(in)), in);
  const std::vector<LaneGroup> parts = split_by_mask(warp, group);
  std::string doing = fmt::format("waiting in {} with", mnemonic_of(in));
  for (const LaneGroup& part : parts) {
    doing += fmt::format("{} mask {:#010x}", &part == parts.data() ? "" : ",",
                         warp.values<uint32_t>(in.inputs[1])[first_lane(part.lanes)]);
    if (parts.size() > 1) doing += fmt::format(" ({})", describe_lanes(part.lanes));
  }
  return site(doing, in);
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
            (group.wait == Wait::Barrier && warp.records.loops.outermost.branch != nullptr))
          group.wait = Wait::None;
        const auto twin = std::ranges::find_if(groups, [&](const LaneGroup& other) {
          return other.next == group.next && other.wait == group.wait && call_of(other) == call_of(group);
        });
        (twin == groups.end() ? groups.emplace_back(group) : *twin).lanes |= group.lanes;
      }
      for (const LaneGroup& group : groups) {
        const Instruction* loop = warp.records.loops.outermost.branch;
        const Instruction& in = group.wait != Wait::None ? group.waiting_in()
                                : loop != nullptr        ? *loop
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
  const std::vector<Site> sites = whereabouts(block.cluster);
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
  watch.outermost.note(warp, branch);
  if ((warp.active & ~watch.repeating) != 0 && watch.snapshot_at == nullptr) {
    watch.snapshot = state_at(warp, branch);
    watch.snapshot_at = &branch;
    watch.telltale = LoopWatch::kNoTelltale;
    watch.ran_before_snapshot |= std::exchange(watch.ran, warp.active);
  } else if (watch.snapshot_at == &branch && has_recurred(warp, branch, watch)) {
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
  Finding finding = {
      .kind = FindingKind::Hang,
      .message = launch.records.cycles.has_found_one()
                     ? "a loop never ends: its state repeats, and so does the memory that steers it"
                     : "a loop never ends: its state repeats, and no thread changes memory",
      .sites = whereabouts(launch)};
  for (const std::unique_ptr<Block>& block : launch.resident) {
    if (describe_awaited_mbarriers(*block, finding)) break;
  }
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
