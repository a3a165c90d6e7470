#include "harness/execution/breeder.hpp"

#include <utility>

#include "cases/mutation/mutator.hpp"
#include "harness/execution/libfuzzer_hooks.hpp"

namespace warpfuzz {
namespace {

constexpr uint64_t kCostOfAnEmptyCase = 1000;  ///< Costs are counted in warp instructions.

size_t hash_of(std::string_view input) { return std::hash<std::string_view>{}(input); }

}  // namespace

Breeder::Breeder(Executor& executor, Coverage& coverage, const SharedState& shared, RunAgain run_again,
                 size_t memory_bytes)
    : executor_(executor),
      coverage_(coverage),
      shared_(shared),
      run_again_(std::move(run_again)),
      memory_bytes_(memory_bytes) {}

CaseReport Breeder::run(std::string_view input) {
  coverage_.comparisons.clear();
  const Script script = decode_script(input);
  const CaseReport report = executor_.run(script, shared_.request);
  last_hash_ = hash_of(input);
  last_.choices = shared_.trace.choices.view();
  last_.comparisons = coverage_.comparisons;
  last_.cost = static_cast<double>(kCostOfAnEmptyCase + report.warp_instructions);
  if (last_hash_ == wanted_hash_) remember_last();
  if (script.choices.empty()) {
    fresh_cost_ += last_.cost;
    ++fresh_cases_;
  }
  was_complete_ = report.status == CaseStatus::Ran && !executor_.device_failed();
  if (was_complete_) {
    feed_comparisons(coverage_);
  } else {
    coverage_.edges.fill(0);
  }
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
  const Choices choices = is_worth_its_time(memory, rng) ? decode_choices(memory.choices) : Choices{};
  return donated.empty() ? mutator.mutate(choices, memory.comparisons) : mutator.cross(choices, donated);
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
