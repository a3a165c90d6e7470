#include "backend/emulator/execution/scheduler.hpp"
#include "backend/emulator/checks/hooks.hpp"

#include <algorithm>

namespace warpfuzz::emulator {
namespace {

constexpr uint64_t kPlainTurn = 4096;
/// A wait that does not look like polling gets one more block after this many instructions.
constexpr uint64_t kPatience = 1 << 20;
/// A grid that polls the same words for this many rounds seems to wait for another kernel or the host. Proof
/// would take too long for a wait that watches the clock, and never comes for one that counts its tries.
constexpr uint64_t kWaitingRounds = 64;
/// A warp that has not polled for this many instructions is still working.
constexpr uint64_t kLongestPollingLoop = 512;
constexpr uint64_t kBudgetsOfASteadyGrid = 10;
/// After this many instructions, the blocks that have finished tell what the others will cost.
constexpr uint64_t kEvidence = 1 << 17;
/// A launch that takes more instructions than this may well run into a limit of time.
constexpr uint64_t kLongLaunch = 1 << 28;
constexpr uint64_t kExtremeBlocks = 32;
/// In a huge case, a launch is stopped after this many instructions.
constexpr uint64_t kBudgetInAHugeCase = 1 << 24;
/// A long launch shows its findings about once a second.
constexpr uint64_t kReportInterval = 1 << 25;

}  // namespace

Scheduler::Scheduler(Launch& launch, const LaunchRequest& request)
    : launch_(launch),
      plain_(launch.machine.settings.schedule_seed == 0),
      random_(scramble(launch.machine.settings.schedule_seed) + launch.number),
      max_resident_(std::max<uint64_t>(request.max_resident_blocks, 1)),
      longest_turn_(kPlainTurn),
      cluster_size_(launch.cluster.volume()),
      order_(launch.shape.grid / launch.cluster),
      memory_at_start_(launch.machine.memory.meter().used()),
      rounds_before_suspending_(kWaitingRounds) {
  // The blocks of a cooperative launch need each other, and are few.
  if (const uint64_t sample = launch.machine.settings.sample_blocks;
      sample != 0 && sample < block_count() && !request.cooperative) {
    order_.take_sample(round_up(sample, cluster_size_) / cluster_size_);
    order_.leave_out_the_rest(false);
    has_sampled_ = true;
  }
  if (plain_) return;
  wanted_resident_ = std::min(max_resident_, uint64_t{1} << random_.below(3));
  longest_turn_ = kPlainTurn >> (3 * random_.below(3));
  backwards_ = random_.below(2) != 0;
}

void Scheduler::start_cluster(uint64_t number) {
  std::vector<std::unique_ptr<Block>>& spares = launch_.machine.spare_blocks;
  const Dim3& grid = launch_.shape.grid;
  for (uint32_t rank = 0; rank < cluster_size_; ++rank) {
    if (spares.empty()) spares.push_back(std::make_unique<Block>());
    Block& block = *launch_.resident.emplace_back(std::move(spares.back()));
    spares.pop_back();
    block.rank = rank;
    block.start(launch_, cluster_size_ == 1
                             ? number
                             : index_in(grid, position_in(grid / launch_.cluster, number) * launch_.cluster) +
                                   index_in(grid, position_in(launch_.cluster, rank)));
  }
  const auto started = std::span(launch_.resident).last(cluster_size_);
  for (const std::unique_ptr<Block>& block : started) {
    block->cluster.clear();
    for (const std::unique_ptr<Block>& peer : started) block->cluster.push_back(peer.get());
  }
}

void Scheduler::admit_blocks() {
  while (launch_.resident.size() < wanted_resident_ && order_.has_next()) {
    start_cluster(order_.next());
    ++launch_.changes;
    executed_at_last_admission_ = executed_;
  }
}

/// A launch that will not end within its limits tries its extreme blocks while it can.
void Scheduler::foresee_the_cost() {
  if (executed_ < kEvidence || finished_blocks() == 0) return;
  if (launch_.machine.is_in_huge_case && leaves_out_blocks()) order_.leave_out_the_rest(true);
  // Those blocks may wait for the ones before them, which then need room too.
  if (has_sampled_ || max_resident_ <= 2 * kExtremeBlocks) return;
  const MemoryMeter& meter = launch_.machine.memory.meter();
  const double factor = static_cast<double>(block_count()) / static_cast<double>(finished_blocks());
  const double memory = static_cast<double>(meter.used()) - static_cast<double>(memory_at_start_);
  const uint64_t most_instructions = std::min(launch_.machine.settings.instruction_budget, kLongLaunch);
  has_sampled_ = static_cast<double>(executed_) * factor > static_cast<double>(most_instructions) ||
                 memory * factor > static_cast<double>(meter.cap() - memory_at_start_);
  if (has_sampled_) order_.take_sample(kExtremeBlocks);
}

bool Scheduler::widen(uint64_t more_blocks) {
  wanted_resident_ = std::min(max_resident_, launch_.resident.size() + more_blocks);
  return launch_.resident.size() < wanted_resident_ && order_.has_next();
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
    longest_warp_ = std::max(longest_warp_, warp.executed);
    growth_.watch(launch_.machine.memory.meter(), executed_);
  }
  const auto is_ready = [](const Warp& warp) { return warp.ready_lanes() != 0; };
  const auto can_run = [&](Block* peer) { return std::ranges::any_of(peer->warps(), is_ready); };
  if (executed_ == executed_before && block.live_threads != 0 && std::ranges::none_of(block.cluster, can_run))
    hooks::on_block_deadlocked(block);
}

/// A grid whose blocks keep finishing is large and not hung, so it goes on if its end is in sight.
bool Scheduler::is_over_budget() const {
  const uint64_t budget = launch_.machine.settings.instruction_budget;
  if (executed_ <= budget) return false;
  const auto finished = static_cast<double>(finished_blocks());
  const double foreseen = static_cast<double>(executed_) * static_cast<double>(block_count());
  return executed_ - executed_at_last_admission_ > budget / kBudgetsOfASteadyGrid ||
         foreseen > finished * static_cast<double>(budget) * kBudgetsOfASteadyGrid;
}

void Scheduler::run_round() {
  const size_t count = launch_.resident.size();
  const size_t first = first_of(count);
  for (size_t turn = 0; turn < count; ++turn) {
    // Before the turn, when the block still has threads to blame.
    if (launch_.machine.is_in_huge_case && executed_ > kBudgetInAHugeCase) throw LaunchStopped{};
    if (is_over_budget()) hooks::on_budget_exhausted(launch_);
    run_block(*launch_.resident[(first + turn) % count]);
  }
}

void Scheduler::retire_finished_blocks() {
  for (std::unique_ptr<Block>& block : launch_.resident) {
    if (std::ranges::any_of(block->cluster, &Block::live_threads)) continue;
    hooks::on_block_finished(launch_, *block);
    launch_.machine.spare_blocks.push_back(std::move(block));
  }
  std::erase(launch_.resident, nullptr);
}

void Scheduler::show_progress() {
  hooks::flush_findings(launch_);
  if (const auto& tell = launch_.machine.options.on_progress) tell(finished_blocks(), block_count());
}

bool Scheduler::seems_to_wait() const {
  const PolledWords& words = launch_.polled_words;
  if (words.settled_rounds() < rounds_before_suspending_ || !words.can_wake()) return false;
  const auto is_working = [](const Warp& warp) {
    return warp.ready_lanes() != 0 && warp.executed - warp.executed_at_last_poll > kLongestPollingLoop;
  };
  return std::ranges::none_of(
      launch_.resident, [&](const auto& block) { return std::ranges::any_of(block->warps(), is_working); });
}

void Scheduler::wake() {
  ++launch_.changes;
  executed_at_last_wake_ = executed_;
  launch_.polled_words = {};
  rounds_before_suspending_ = kWaitingRounds;
  is_stuck_ = false;
}

bool Scheduler::run() {
  for (admit_blocks(); !launch_.resident.empty(); admit_blocks()) {
    const uint64_t changes_before = launch_.changes;
    launch_.idled = false;
    const uint64_t executed_before = executed_;
    run_round();
    retire_finished_blocks();
    foresee_the_cost();
    if (executed_ / kReportInterval != executed_before / kReportInterval) show_progress();
    const bool was_quiet = launch_.changes == changes_before || hooks::seems_to_cycle(launch_);
    const bool may_wait_for_blocks = launch_.polled_global && was_quiet;
    const bool widened = may_wait_for_blocks && launch_.idled && widen(launch_.resident.size());
    if (executed_ - executed_at_last_admission_ > kPatience && launch_.polled_global && !widened) widen(1);
    launch_.polled_words.end_round(was_quiet && !widened);
    const bool repeats = hooks::proves_hang(
        launch_, executed_, executed_ - std::max(executed_at_last_admission_, executed_at_last_wake_));
    if (!(repeats || seems_to_wait()) || (may_wait_for_blocks && widen(launch_.resident.size()))) continue;
    if (!launch_.polled_words.can_wake()) hooks::on_endless_loop(launch_);
    // It may be waiting for a block that will never start.
    if (leaves_out_blocks()) throw LaunchStopped{};
    if (hooks::seems_to_cycle(launch_)) launch_.polled_words.accept_own_stores();
    is_stuck_ = repeats;
    rounds_before_suspending_ *= 2;
    return false;
  }
  return true;
}

}  // namespace warpfuzz::emulator
