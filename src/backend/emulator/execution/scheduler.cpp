#include "backend/emulator/execution/scheduler.hpp"

#include <algorithm>

#include "backend/emulator/checks/sync_misuse.hpp"

namespace warpfuzz::emulator {
namespace {

constexpr uint64_t kPlainTurn = 4096;
/// A wait that does not look like polling gets one more block after this many instructions.
constexpr uint64_t kPatience = 1 << 20;
constexpr uint64_t kBudgetsOfASteadyGrid = 10;
/// A long launch shows its findings about once a second.
constexpr uint64_t kReportInterval = 1 << 25;

}  // namespace

Scheduler::Scheduler(Launch& launch, const LaunchRequest& request)
    : launch_(launch),
      plain_(launch.machine.settings.schedule_seed == 0),
      random_(scramble(launch.machine.settings.schedule_seed) + launch.machine.launches_in_case),
      max_resident_(std::max<uint64_t>(request.max_resident_blocks, 1)),
      longest_turn_(kPlainTurn) {
  if (plain_) return;
  wanted_resident_ = std::min(max_resident_, uint64_t{1} << random_.below(3));
  longest_turn_ = kPlainTurn >> (3 * random_.below(3));
  backwards_ = random_.below(2) != 0;
}

void Scheduler::admit_blocks() {
  std::vector<std::unique_ptr<Block>>& spares = launch_.machine.spare_blocks;
  while (launch_.resident.size() < wanted_resident_ && admitted_ < launch_.shape.grid.volume()) {
    if (spares.empty()) spares.push_back(std::make_unique<Block>());
    launch_.resident.push_back(std::move(spares.back()));
    spares.pop_back();
    launch_.resident.back()->start(launch_, admitted_++);
    ++launch_.changes;
    executed_at_last_admission_ = executed_;
  }
}

bool Scheduler::widen(uint64_t more_blocks) {
  wanted_resident_ = std::min(max_resident_, launch_.resident.size() + more_blocks);
  return launch_.resident.size() < wanted_resident_ && admitted_ < launch_.shape.grid.volume();
}

void Scheduler::run_block(Block& block) {
  const std::span<Warp> warps = block.warps();
  const uint64_t executed_before = executed_;
  size_t index = first_of(warps.size());
  for (size_t turns = 0; turns < warps.size(); ++turns) {
    Warp& warp = warps[index];
    index =
        backwards_ ? (index == 0 ? warps.size() : index) - 1 : (index + 1 == warps.size() ? 0 : index + 1);
    if (warp.live == 0) continue;
    const uint64_t before = warp.executed;
    run_turn(warp, plain_ ? longest_turn_ : 1 + random_.below(longest_turn_));
    executed_ += warp.executed - before;
    growth_.watch(launch_.machine.memory.meter(), executed_);
  }
  const auto is_ready = [](const Warp& warp) { return warp.ready_lanes() != 0; };
  if (executed_ == executed_before && std::ranges::none_of(warps, is_ready)) checks::report_deadlock(block);
}

/// A grid whose blocks keep finishing is large and not hung, so it goes on if its end is in sight.
bool Scheduler::is_over_budget() const {
  const uint64_t budget = launch_.machine.settings.instruction_budget;
  if (executed_ <= budget) return false;
  const auto finished = static_cast<double>(admitted_ - launch_.resident.size());
  const double foreseen = static_cast<double>(executed_) * static_cast<double>(launch_.shape.grid.volume());
  return executed_ - executed_at_last_admission_ > budget / kBudgetsOfASteadyGrid ||
         foreseen > finished * static_cast<double>(budget) * kBudgetsOfASteadyGrid;
}

void Scheduler::run_round() {
  const size_t count = launch_.resident.size();
  const size_t first = first_of(count);
  for (size_t turn = 0; turn < count; ++turn) {
    // Before the turn, when the block still has threads to blame.
    if (is_over_budget()) launch_.hangs.report_exhausted_budget();
    run_block(*launch_.resident[(first + turn) % count]);
  }
}

void Scheduler::retire_finished_blocks() {
  for (std::unique_ptr<Block>& block : launch_.resident) {
    if (block->live_threads != 0) continue;
    checks::judge_barrier_counts(*block);
    launch_.machine.spare_blocks.push_back(std::move(block));
  }
  std::erase(launch_.resident, nullptr);
}

void Scheduler::show_progress() {
  launch_.machine.reporter.flush();
  if (const auto& tell = launch_.machine.options.on_progress)
    tell(admitted_ - launch_.resident.size(), launch_.shape.grid.volume());
}

void Scheduler::run() {
  for (admit_blocks(); !launch_.resident.empty(); admit_blocks()) {
    const uint64_t changes_before = launch_.changes;
    launch_.idled = false;
    const uint64_t executed_before = executed_;
    run_round();
    retire_finished_blocks();
    if (executed_ / kReportInterval != executed_before / kReportInterval) show_progress();
    const bool may_wait_for_blocks = launch_.polled_global && launch_.changes == changes_before;
    const bool widened = may_wait_for_blocks && launch_.idled && widen(launch_.resident.size());
    if (executed_ - executed_at_last_admission_ > kPatience && launch_.polled_global && !widened) widen(1);
    if (launch_.hangs.proves_hang(executed_) && !(may_wait_for_blocks && widen(launch_.resident.size()))) {
      launch_.hangs.report_endless_loop();
    }
  }
}

}  // namespace warpfuzz::emulator
