#include "warpfuzz/detail/sample.hpp"

#include "cases/shrinking/shrinker.hpp"
#include "harness/in_process/played.hpp"
#include "harness/in_process/watch.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz::detail {
namespace {

in_process::Played run(const Sample::Generator& generator, const Script& script, bool describe = false) {
  const auto refuse = [](const Finding& finding) {
    throw Refusal("a generator must not compare or fail: " + finding.message);
  };
  in_process::Played played = in_process::play(
      generator, script, {.device = in_process::device_name(), .describe = describe, .on_finding = refuse});
  if (played.thrown) std::rethrow_exception(played.thrown);
  return played;
}

}  // namespace

/// RapidCheck asks for a node's children once the node has failed. So each node holds the shrinker as it
/// would be after that gain, and shrinking goes on from there rather than from its first pass.
struct Sample::State {
  Shrinker shrinker;
};

std::optional<Sample> Sample::draw(const Generator& generator, uint64_t seed) {
  in_process::Played played = run(generator, {.seed = seed});
  if (played.status != CaseStatus::Ran) return std::nullopt;
  return Sample(std::make_shared<State>(State{Shrinker(std::move(played.choices))}));
}

std::string Sample::replay(const Generator& generator, bool describe) const {
  const in_process::Played played = run(generator, {.choices = state_->shrinker.best()}, describe);
  if (played.status != CaseStatus::Ran)
    throw Refusal(
        "a generator rejected choices that it had accepted; its value must come from its draws alone");
  return join(played.notes, "\n");
}

Sample::Children Sample::children(const Generator& generator) const {
  return [generator, shrinker = state_->shrinker]() mutable -> std::optional<Sample> {
    while (const std::optional<Script> candidate = shrinker.next()) {
      const in_process::Played played = run(generator, *candidate);
      if (played.status != CaseStatus::Ran || !is_simpler(played.choices, shrinker.best())) continue;
      auto child = std::make_shared<State>(State{shrinker});
      child->shrinker.offer(played.choices);
      return Sample(std::move(child));
    }
    return std::nullopt;
  };
}

}  // namespace warpfuzz::detail
