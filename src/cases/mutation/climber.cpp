#include "cases/mutation/climber.hpp"

#include <algorithm>
#include <utility>

#include "cases/mutation/sizes.hpp"

namespace warpfuzz {
namespace {

constexpr int kMostExtrapolations = 6;
constexpr double kLargestFactor = 32;

/// That is a fifth more of a size, or a quarter of what a comparison lacked.
bool is_gain(double distance, double earlier) {
  return earlier - distance > (distance > 0 ? std::min(0.2, earlier / 4) : 0.2);
}

void scale(Choices& choices, size_t position, double factor, Rng& rng) {
  const double size = size_at(choices, position);
  resize(choices, position,
         factor > 1 ? std::ceil((size == 0 ? 1 : size) * factor) : std::floor(size * factor), rng);
}

/// A count that filled its matrix should fill the larger one too.
void raise_those_at_their_bounds(Choices& choices, size_t first, double factor, Rng& rng) {
  for (size_t i = first; i < choices.size(); ++i) {
    if (choices[i].type == ChoiceType::Integer && choices[i].value == choices[i].max)
      scale(choices, i, factor, rng);
  }
}

}  // namespace

Script Climber::next(const Choices& offered, double offered_cost, double ceiling, Mutator& mutator,
                     Rng& rng) {
  probe_.begin_case();
  if (const std::optional<Step> last = std::exchange(step_, std::nullopt); last && last->to != nullptr) {
    if (std::optional<Choices> further = extrapolate(*last, ceiling, rng))
      return mutator.finish(std::move(*further));
  }
  const BestPointer parent = rng.chance(0.85) ? choose_parent(ceiling) : nullptr;
  Choices choices = parent != nullptr ? decode_choices(parent->choices) : offered;
  // Other patterns and values lead to other slopes, and large cases need ordinary mutation too.
  if (rng.chance(0.3)) return mutator.mutate(choices, {});
  const double room = ceiling / (parent != nullptr ? parent->cost : offered_cost);
  return mutator.finish(grow(parent, std::move(choices), room, rng));
}

/// Most goals cannot be reached, so those that have lately gained come first. Cost counts for little here, or
/// the cheap cases of all those others would hold up the one that climbs.
Climber::BestPointer Climber::choose_parent(double ceiling) {
  std::erase_if(goals_, [&](const auto& entry) { return probe_.is_settled(entry.first); });
  const auto chosen = std::ranges::min_element(goals_, {}, [&](const auto& entry) {
    const Goal& goal = entry.second;
    return std::pair(goal.best->cost > ceiling,
                     static_cast<double>(goal.tries + 1) * std::sqrt(std::sqrt(goal.best->cost)));
  });
  if (chosen == goals_.end()) return nullptr;
  BestPointer parent = chosen->second.best;
  for (auto& [name, goal] : goals_) goal.tries += goal.best == parent ? 1 : 0;
  return parent;
}

/// `room` is how many times as much the result may cost. Work may grow with the square of a size.
Choices Climber::grow(const BestPointer& parent, Choices choices, double room, Rng& rng) {
  const std::optional<size_t> position = pick_size(choices, rng);
  if (!position) return choices;
  const double factor = std::pow(std::clamp(std::sqrt(room), 1.1, kLargestFactor), 0.2 + 0.8 * rng.unit());
  const uint64_t kind = rng.below(10);
  if (kind < 6) {
    scale(choices, *position, kind == 0 ? 1 / factor : factor, rng);
    if (parent != nullptr) step_ = {parent, *position};
  } else if (kind < 7) {
    raise_those_at_their_bounds(choices, *position + 1, factor, rng);
    scale(choices, *position, factor, rng);
  } else {
    // Fewer rows leave the entries to one long row, and pay for more columns.
    raise_those_at_their_bounds(choices, *position + 1, factor, rng);
    scale(choices, *position, kind == 7 ? 0 : 1 / factor, rng);
    if (size_at(choices, *position) == 0)
      resize(choices, *position, static_cast<double>(rng.between(1, 3)), rng);
    scale(choices, pick_size(choices, rng).value_or(*position), factor, rng);
  }
  return choices;
}

bool Climber::learn(std::string_view choices, double cost) {
  const auto ran = std::make_shared<const Best>(Best{std::string(choices), cost, probe_.readings()});
  if (step_) step_->to = ran;
  bool has_gained = false;
  for (const auto& [name, reading] : ran->readings) {
    if (probe_.is_settled(name)) continue;
    Goal& goal = goals_[name];
    const bool is_better = goal.best == nullptr || reading.distance < goal.distance ||
                           (reading.distance == goal.distance && cost < goal.best->cost / 2);
    if (!is_better) continue;
    goal.best = ran;
    goal.distance = reading.distance;
    if (!is_gain(reading.distance, goal.distance_at_last_gain)) continue;
    goal.distance_at_last_gain = reading.distance;
    goal.tries = 0;
    has_gained = true;
  }
  return has_gained;
}

/// Picks a goal that the step has moved, and to which either of its ends is the nearest case.
std::optional<uint32_t> Climber::choose_goal(const Step& step, Rng& rng) const {
  std::vector<uint32_t> moved;
  for (const auto& [name, goal] : goals_) {
    const auto before = step.from->readings.find(name);
    const auto after = step.to->readings.find(name);
    if (before == step.from->readings.end() || after == step.to->readings.end() || probe_.is_settled(name))
      continue;
    const bool is_size = after->second.gap == 0;
    const bool has_moved =
        is_size ? goal.best == step.to && after->second.distance < before->second.distance
                : (goal.best == step.from || goal.best == step.to) && after->second.gap != before->second.gap;
    if (has_moved && name == step.goal) return name;
    if (has_moved) moved.push_back(name);
  }
  return moved.empty() || step.goal ? std::nullopt : std::optional(moved[rng.below(moved.size())]);
}

/// This is the secant method. A size has no root, so it is just raised further.
std::optional<Choices> Climber::extrapolate(const Step& step, double ceiling, Rng& rng) {
  const std::optional<uint32_t> goal =
      step.number < kMostExtrapolations ? choose_goal(step, rng) : std::nullopt;
  if (!goal) return std::nullopt;
  const Choices earlier = decode_choices(step.from->choices);
  Choices choices = decode_choices(step.to->choices);
  if (step.position >= std::min(earlier.size(), choices.size()) ||
      choices[step.position].type != earlier[step.position].type)
    return std::nullopt;
  const double from = size_at(earlier, step.position);
  const double to = size_at(choices, step.position);
  if (from == to) return std::nullopt;
  const double gap = step.to->readings.at(*goal).gap;
  double size = gap == 0 ? (to > from ? to * 4 : to / 4)
                         : to - gap * (to - from) / (gap - step.from->readings.at(*goal).gap);
  const bool is_costly = std::abs(step.to->cost / step.from->cost - 1) > 0.01;
  if (is_costly)
    size = std::min(size, (to + 1) * std::clamp(std::sqrt(ceiling / step.to->cost), 1.0, kLargestFactor));
  size = rng.chance(0.5) ? std::floor(size) : std::ceil(size);
  resize(choices, step.position, size != to ? size : to + (to > from ? 1 : -1), rng);
  step_ = {step.to, step.position, goal, step.number + 1};
  return choices;
}

}  // namespace warpfuzz
