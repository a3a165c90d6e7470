#include "harness/campaign/seed_pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "harness/replay/corpus_replay.hpp"
#include "harness/replay/verdict.hpp"
#include "harness/workers/gpu_rules.hpp"

namespace warpfuzz {
namespace {

constexpr size_t kWitnesses = 20;

bool is_gone(const std::string& path) {
  std::error_code error;
  return !std::filesystem::exists(path, error) && !error;
}

}  // namespace

SeedPool::SeedPool(Session& session, const Property& target, std::string device, const PoolSettings& settings)
    : session_(session),
      target_(target),
      device_(std::move(device)),
      settings_(settings),
      given_(session, session.settings().corpus_folder, target.name),
      passing_(session, under_out(session, kPassingCases), target.name),
      failing_(session, under_out(session, kFailingCases), target.name) {}

void SeedPool::look_for_files() {
  const std::lock_guard lock(mutex_);
  const auto take_in = [&](FolderWatch& watch, bool wanted) {
    for (std::string& path : watch.new_files()) {
      if (wanted) entries_.push_back({std::move(path)});
    }
  };
  if (!has_looked_ && given_.folder() != passing_.folder()) take_in(given_, true);
  if (!has_looked_) {
    const auto others = std::stable_partition(
        entries_.begin(), entries_.end(), [](const Entry& entry) { return is_regression_test(entry.path); });
    regression_tests_ = static_cast<size_t>(others - entries_.begin());
    for (const std::string& path : settings_.examples) entries_.push_back({path});
  }
  if (has_looked_ && has_lost_its_files()) start_afresh();
  for (FolderWatch* watch : {&passing_, &failing_}) take_in(*watch, has_looked_ || settings_.resume);
  on_disk_.clear();
  for (auto id = kept_.rbegin(); id != kept_.rend() && on_disk_.size() < kWitnesses; ++id) {
    const std::string& path = entries_[*id].path;
    if (path.starts_with(passing_.folder()) && !is_gone(path)) on_disk_.push_back(path);
  }
  has_looked_ = true;
}

/// Saving a case makes the folder again, so the files tell. Pruning would leave some of the older ones.
bool SeedPool::has_lost_its_files() const {
  return !on_disk_.empty() && std::ranges::all_of(on_disk_, is_gone);
}

void SeedPool::start_afresh() {
  ++generation_;
  on_disk_.clear();
  seen_.fill(0);
  size_.edges = 0;
}

uint64_t SeedPool::generation() {
  const std::lock_guard lock(mutex_);
  return generation_;
}

bool SeedPool::has_untried_regression_tests() {
  const std::lock_guard lock(mutex_);
  return next_untried_ < regression_tests_;
}

void SeedPool::note_failed_test(const std::string& path) {
  const std::lock_guard lock(mutex_);
  failed_tests_.push_back(path);
}

std::vector<std::string> SeedPool::failed_tests() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> paths = failed_tests_;
  for (size_t id = next_untried_; id < regression_tests_; ++id) paths.push_back(entries_[id].path);
  return paths;
}

std::optional<Seed> SeedPool::take_untried() {
  while (true) {
    std::unique_lock lock(mutex_);
    while (next_untried_ < entries_.size() && entries_[next_untried_].worth != SeedWorth::Untried)
      ++next_untried_;
    if (next_untried_ == entries_.size()) return std::nullopt;
    const SeedId id = next_untried_++;
    const std::string path = entries_[id].path;
    lock.unlock();
    if (std::optional<Seed> seed = read_untried(id, path)) return seed;
    settle(id, SeedWorth::Unusable);
  }
}

std::optional<Seed> SeedPool::read_untried(SeedId id, const std::string& path) {
  const bool is_test = id < regression_tests_;
  try {
    Seed seed = {id, path, load_case(path), true};
    if (is_withheld(session_.settings().execution, seed.saved)) {
      if (settings_.names_bad_files)
        session_.console().warn(fmt::format("skipping {}: {}", path, kWithheldReason));
      return std::nullopt;
    }
    const std::string reason = why_unrunnable(seed.saved);
    if (!reason.empty() && settings_.names_bad_files)
      session_.console().warn(fmt::format("{} is stale: {}", path, reason));
    if (!reason.empty() && is_test) note_failed_test(path);
    // Any case is a good place to start, but the input may depend on the model.
    const bool is_at_home = reason.empty() && own_device(seed.saved) == device_;
    if (!is_at_home) seed.saved.digest.reset();
    seed.is_regression_test = is_test && is_at_home;
    return seed;
  } catch (const NewerFormat& refusal) {
    session_.add_error(target_.name, refusal.what());
  } catch (const Refusal& refusal) {
    if (settings_.names_bad_files && !is_gone(path)) name_damaged_case(session_, path, refusal.what());
    if (is_test) note_failed_test(path);
  }
  return std::nullopt;
}

void SeedPool::settle(SeedId id, SeedWorth worth) {
  const std::lock_guard lock(mutex_);
  set_worth(id, worth);
}

void SeedPool::set_worth(SeedId id, SeedWorth worth) {
  Entry& entry = entries_[id];
  if (entry.worth == worth) return;
  if (entry.worth == SeedWorth::Kept) --size_.cases;
  entry.worth = worth;
  if (worth != SeedWorth::Kept) return;
  ++size_.cases;
  kept_.push_back(id);
  if (entry.is_news) news_.push_back(id);
}

std::vector<SeedId> SeedPool::kept(size_t& cursor) {
  const std::lock_guard lock(mutex_);
  cursor = news_.size();
  return kept_;
}

std::vector<SeedId> SeedPool::news(size_t& cursor) {
  const std::lock_guard lock(mutex_);
  return {news_.data() + std::exchange(cursor, news_.size()), news_.data() + news_.size()};
}

bool SeedPool::has_news(size_t cursor) {
  const std::lock_guard lock(mutex_);
  return cursor < news_.size() || next_untried_ < entries_.size();
}

std::optional<Seed> SeedPool::load_kept(SeedId id) {
  std::unique_lock lock(mutex_);
  const Entry entry = entries_[id];
  lock.unlock();
  if (entry.worth != SeedWorth::Kept) return std::nullopt;
  try {
    return Seed{id, entry.path,
                entry.path.empty() ? case_from_text(entry.unsaved, "") : load_case(entry.path)};
  } catch (const Refusal& refusal) {
    if (!is_gone(entry.path)) session_.console().warn(fmt::format("skipping {}", refusal.what()));
  }
  // Someone has pruned the folder, and may have left a spare case in this one's place.
  lock.lock();
  set_worth(id, SeedWorth::Unusable);
  for (SeedId other = 0; other < entries_.size(); ++other) {
    if (entries_[other].worth == SeedWorth::Spare) set_worth(other, SeedWorth::Kept);
  }
  return std::nullopt;
}

Novelty SeedPool::exchange_coverage(SeenCoverage& workers, uint64_t generation) {
  const std::lock_guard lock(mutex_);
  if (generation != generation_) return {};
  const Novelty novelty = add_seen(workers, seen_);
  size_.edges += novelty.edges;
  workers = seen_;
  return novelty;
}

std::optional<SeedId> SeedPool::add(const CaseFile& found, bool has_findings, const Novelty& novelty) {
  std::string text = case_to_text(found);
  const std::lock_guard lock(mutex_);
  Entry entry = {.is_news = novelty.edges > 0};
  if (has_room(in_whole_blocks(text.size()), novelty))
    entry.path = save(found, has_findings ? failing_ : passing_);
  if (entry.path.empty()) {
    if (unsaved_bytes_ + text.size() > settings_.unsaved_cap) return std::nullopt;
    unsaved_bytes_ += text.size();
    entry.unsaved = std::move(text);
  }
  entries_.push_back(std::move(entry));
  set_worth(entries_.size() - 1, SeedWorth::Kept);
  return entries_.size() - 1;
}

/// The last quarter is for new edges, which are worth more than new hit counts.
bool SeedPool::has_room(uint64_t bytes, const Novelty& novelty) {
  const uint64_t cap = novelty.edges > 0 ? settings_.disk_cap : settings_.disk_cap / 4 * 3;
  if (passing_.disk_bytes() + failing_.disk_bytes() + bytes <= cap) return true;
  if (!std::exchange(has_named_cap_, true)) {
    session_.console().warn(fmt::format(
        "{} has used its share of the --disk-cap, so not every new case is saved; 'corpus prune' makes room",
        passing_.folder()));
  }
  return false;
}

/// The result is empty if it cannot be written. That is the target's error, but no reason to stop the search.
std::string SeedPool::save(const CaseFile& found, FolderWatch& watch) {
  try {
    std::string path = save_case(found, watch.folder());
    watch.add_own(path);
    if (on_disk_.empty()) on_disk_.push_back(path);
    return path;
  } catch (const Refusal& refusal) {
    session_.add_error(target_.name, refusal.what());
    return "";
  }
}

PoolSize SeedPool::size() {
  const std::lock_guard lock(mutex_);
  return {size_.cases, size_.edges, passing_.disk_bytes() + failing_.disk_bytes()};
}

}  // namespace warpfuzz
