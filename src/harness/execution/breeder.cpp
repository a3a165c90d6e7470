#include "harness/execution/breeder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cases/mutation/mutator.hpp"
#include "harness/execution/libfuzzer_hooks.hpp"

namespace warpfuzz {
namespace {

constexpr uint64_t kCostOfAnEmptyCase = 1000;  ///< Costs are counted in warp instructions.

size_t hash_of(std::string_view input) { return std::hash<std::string_view>{}(input); }

}  // namespace

Breeder::Breeder(Executor& executor, Coverage& coverage, SharedState& shared, RunAgain run_again,
                 size_t memory_bytes)
    : executor_(executor),
      coverage_(coverage),
      shared_(shared),
      run_again_(std::move(run_again)),
      memory_bytes_(memory_bytes) {}

CaseReport Breeder::run(std::string_view input) {
  coverage_.comparisons.clear();
  const Script script = decode_script(input);
  const Strategy strategy =
      script.seed == last_mutation_.first ? std::exchange(last_mutation_, {}).second : Strategy::Open;
  coverage_.probe = strategy == Strategy::Climb ? &climber_.probe() : nullptr;
  CaseReport report = executor_.run(script, shared_.request);
  last_hash_ = hash_of(input);
  last_.choices = shared_.trace.choices.view();
  last_.comparisons = coverage_.comparisons;
  const uint64_t cost =
      kCostOfAnEmptyCase + report.warp_instructions + shared_.trace.digested_bytes / 2 + last_.choices.size();
  last_.cost = static_cast<double>(cost);
  if (last_hash_ == wanted_hash_) remember_last();
  if (script.choices.empty()) {
    fresh_cost_ += last_.cost;
    ++fresh_cases_;
  }
  was_complete_ = report.status == CaseStatus::Ran && !executor_.device_failed();
  was_complete_ ? feed_comparisons(coverage_) : coverage_.edges.fill(0);
  const Novelty novelty = add_coverage(coverage_, shared_.seen);
  report.new_coverage = novelty.features > 0;
  if (strategy == Strategy::Open) mean_log_cost_ += (std::log(last_.cost) - mean_log_cost_) / 64;
  if (strategy == Strategy::Climb) climber_.probe().size(0, shared_.trace.digested_bytes);
  shares_.charge(strategy, last_.cost,
                 strategy == Strategy::Climb ? was_complete_ && climber_.learn(last_.choices, last_.cost)
                                             : novelty.edges > 0);
  return report;
}

Script Breeder::mutate(std::string_view parent, std::string_view donor, uint64_t seed) {
  Rng rng(seed);
  Mutator mutator(rng.next(), mutate_with_libfuzzer);
  if (const Choices* given = literal_seeds_.pick(rng)) return mutator.mutate(*given, {});
  // libFuzzer asks for a crossover every other time, which is more than pays.
  const Choices donated =
      !donor.empty() && rng.chance(0.3) ? decode_choices(recall(donor).choices) : Choices{};
  const Memory& memory = recall(parent);
  const Strategy strategy = shares_.next();
  Script child;
  if (strategy == Strategy::Open) {
    child = mutate_openly(memory, donated, mutator, rng);
  } else if (strategy == Strategy::Climb) {
    child = climber_.next(decode_choices(memory.choices), memory.cost, cost_ceiling(), mutator, rng);
  } else {
    if (!memory.choices.empty() && std::log(memory.cost) <= mean_log_cost_) frugal_parent_ = memory;
    child = mutator.mutate_frugally(decode_choices(frugal_parent_.choices), frugal_parent_.comparisons);
  }
  last_mutation_ = {child.seed, strategy};
  return child;
}

Script Breeder::mutate_openly(const Memory& parent, const Choices& donated, Mutator& mutator,
                              Rng& rng) const {
  const Choices choices = is_worth_its_time(parent, rng) ? decode_choices(parent.choices) : Choices{};
  return donated.empty() ? mutator.mutate(choices, parent.comparisons) : mutator.cross(choices, donated);
}

/// A case may grow with the search's age, but must stay well clear of what would be taken for a hang.
double Breeder::cost_ceiling() const {
  const uint64_t budget = std::min(shared_.settings.instruction_budget, shared_.request.budget_limit);
  return std::min({shares_.total() / 4, shared_.fuzz.cost_ceiling, static_cast<double>(budget) / 4});
}

/// Higher hit counts are new coverage, so the corpus fills with large cases. One that costs n times the usual
/// is bred from 1/n as often. Cost is in instructions and not time, so that runs repeat.
bool Breeder::is_worth_its_time(const Memory& parent, Rng& rng) const {
  return rng.unit() * parent.cost * fresh_cases_ <= 2 * fresh_cost_;
}

/// A parent is the input that ran last, or a member of libFuzzer's corpus, which runs again on first use.
const Breeder::Memory& Breeder::recall(std::string_view input) {
  static const Memory kNothing;
  if (input.size() < sizeof(Script::seed)) return kNothing;
  const size_t hash = hash_of(input);
  if (hash == last_hash_) return last_;
  if (const auto found = remembered_.find(hash); found != remembered_.end()) return found->second;
  wanted_hash_ = hash;
  run_again_(input);
  return hash == last_hash_ ? last_ : kNothing;
}

void Breeder::remember_last() {
  if (remembered_bytes_ > memory_bytes_) {
    remembered_.clear();
    remembered_bytes_ = 0;
  }
  remembered_bytes_ += last_.choices.size() + last_.comparisons.size() * sizeof(Comparison);
  remembered_[std::exchange(wanted_hash_, 0)] = last_;
}

}  // namespace warpfuzz
