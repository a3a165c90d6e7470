#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cases/mutation/climber.hpp"
#include "cases/mutation/literal_seeds.hpp"
#include "harness/execution/cost_shares.hpp"
#include "harness/execution/executor.hpp"

namespace warpfuzz {

/// Runs one target's inputs for libFuzzer, and makes new ones from what they did. An input is an encoded
/// script.
class Breeder {
 public:
  static constexpr size_t kDefaultMemory = size_t{24} << 20;

  /// Asks for an input to be given to `run`. Unless that happens at once, the mutation is made without it.
  using RunAgain = std::function<void(std::string_view input)>;

  /// `coverage` and `shared` are the executor's. About `memory_bytes` of parents are remembered.
  Breeder(Executor& executor, Coverage& coverage, SharedState& shared, RunAgain run_again,
          size_t memory_bytes = kDefaultMemory);

  /// A case that was cut short leaves no coverage, since its descendants would mostly be cut short too.
  /// The coverage of any other is added to `SharedState::seen`.
  CaseReport run(std::string_view input);
  /// Says whether the last case ran to its end.
  bool was_complete() const { return was_complete_; }

  /// `donor` may be empty.
  Script mutate(std::string_view parent, std::string_view donor, uint64_t seed);

  LiteralSeeds& literal_seeds() { return literal_seeds_; }

 private:
  /// `Memory` is what an input did when it ran. The input itself says too little: it may be no more than a
  /// seed.
  struct Memory {
    std::string choices;
    std::vector<Comparison> comparisons;
    double cost = 0;
  };

  Script mutate_openly(const Memory& parent, const Choices& donated, Mutator& mutator, Rng& rng) const;
  double cost_ceiling() const;
  bool is_worth_its_time(const Memory& parent, Rng& rng) const;
  const Memory& recall(std::string_view input);
  void remember_last();

  Executor& executor_;
  Coverage& coverage_;
  SharedState& shared_;
  RunAgain run_again_;
  size_t memory_bytes_;

  LiteralSeeds literal_seeds_;
  CostShares shares_;
  Climber climber_;
  /// The last mutation is known by its seed, since other inputs may run before it or in its place.
  std::pair<uint64_t, Strategy> last_mutation_{};
  Memory frugal_parent_;
  double mean_log_cost_ = 0;  ///< It is a running mean over the open cases.
  bool was_complete_ = false;
  double fresh_cases_ = 0;
  double fresh_cost_ = 0;
  size_t last_hash_ = 0;
  size_t wanted_hash_ = 0;
  Memory last_;
  std::unordered_map<size_t, Memory> remembered_;
  size_t remembered_bytes_ = 0;
};

}  // namespace warpfuzz
