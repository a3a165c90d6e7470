#include "harness/replay/input_fit.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "cases/literals/held_literal.hpp"
#include "formats/text_lines.hpp"

namespace warpfuzz {
namespace {

using Event = FitEvent::Type;
using Candidates = std::vector<Choices>;

constexpr size_t kMaxAttempts = 400;
/// Only the latest draws before a misfit are tried.
constexpr size_t kSizeDraws = 6;
constexpr size_t kModeDraws = 16;
constexpr Wide kFewValues = 16;

auto progress_of(const Outcome& outcome) {
  const FitEvent* misfit = misfit_of(outcome);
  const auto taken = std::ranges::count(outcome.fit_events, Event::Taken, &FitEvent::type);
  // A file that is missing or of the wrong kind has not been taken, but those before it have fitted.
  return std::tuple(misfit == nullptr,
                    taken + (misfit != nullptr && misfit->type <= Event::WrongKind ? 1 : 0),
                    misfit != nullptr ? misfit->type : Event::Taken,
                    misfit != nullptr && misfit->type == Event::TooWide ? misfit->room : 0);
}

/// Returns the positions of the last `count` draws that `suit`, in order.
template <typename Suits>
std::vector<size_t> latest(const Choices& draws, size_t count, const Suits& suits) {
  std::vector<size_t> positions;
  for (size_t i = draws.size(); i > 0 && positions.size() < count; --i) {
    if (draws[i - 1].min < draws[i - 1].max && suits(draws[i - 1]))
      positions.insert(positions.begin(), i - 1);
  }
  return positions;
}

Candidates joined(Candidates first, const Candidates& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Choices with_value(Choices draws, size_t position, Wide value) {
  draws[position].value = value;
  return draws;
}

Choices with_extent(Choices draws, size_t position, Measure measure, const std::string& label) {
  draws[position].type = ChoiceType::Extent;
  draws[position].text = extent_text(measure, label);
  return draws;
}

/// A count of elements cannot tell rows from columns, but a label may.
bool may_be(const Choice& draw, Measure measure) {
  const std::string label = lower_case(draw.label);
  const auto has = [&](const char* word) { return label.find(word) != std::string::npos; };
  return measure == Measure::Rows ? !has("col") && !has("width") : !has("row") && !has("height");
}

/// The candidates set one draw to the rows or the columns, then two draws to both, and only then one draw to
/// the number of elements, which would fit any product of sizes but lose the shape. Rows are mostly drawn
/// before columns.
Candidates size_candidates(const Choices& draws, const FitEvent& misfit, const Literal& matrix) {
  const std::vector<size_t> sizes =
      latest(draws, kSizeDraws, [](const Choice& draw) { return draw.type == ChoiceType::Integer; });
  Candidates rows;
  Candidates cols;
  Candidates pairs;
  Candidates flat;
  const auto elements = static_cast<uint64_t>(measure_of(matrix, Measure::Size));
  for (const size_t i : sizes) {
    if (may_be(draws[i], Measure::Rows)) rows.push_back(with_extent(draws, i, Measure::Rows, misfit.label));
    if (may_be(draws[i], Measure::Cols))
      cols.insert(cols.begin(), with_extent(draws, i, Measure::Cols, misfit.label));
    for (const size_t j : sizes) {
      if (i == j || !may_be(draws[i], Measure::Rows) || !may_be(draws[j], Measure::Cols)) continue;
      pairs.push_back(
          with_extent(with_extent(draws, i, Measure::Rows, misfit.label), j, Measure::Cols, misfit.label));
    }
    flat.push_back(with_extent(draws, i, Measure::Size, misfit.label));
    if (misfit.room > 0) flat.push_back(with_value(draws, i, draws[i].value * elements / misfit.room));
  }
  return joined(joined(rows, cols), joined(pairs, flat));
}

bool is_mode(const Choice& draw) {
  return draw.is_whole() && draw.type != ChoiceType::Seed && draw.label != "more";
}

/// Each candidate raises one draw by a step.
Candidates width_candidates(const Choices& draws) {
  Candidates candidates;
  for (const size_t i : latest(draws, kModeDraws, is_mode)) {
    const Choice& draw = draws[i];
    const Wide step = draw.max - draw.min < kFewValues ? 1 : std::max<Wide>(draw.value, 1);
    if (draw.value < draw.max) candidates.push_back(with_value(draws, i, draw.value + step));
  }
  std::ranges::reverse(candidates);
  return candidates;
}

/// Each candidate gives another value to one draw that has few, such as the type.
Candidates mode_candidates(const Choices& draws) {
  const auto has_few = [](const Choice& draw) { return is_mode(draw) && draw.max - draw.min < kFewValues; };
  Candidates candidates;
  for (const size_t i : latest(draws, kModeDraws, has_few)) {
    for (Wide value = draws[i].min; value <= draws[i].max; ++value) {
      if (value != draws[i].value) candidates.push_back(with_value(draws, i, value));
    }
  }
  return candidates;
}

}  // namespace

const FitEvent* misfit_of(const Outcome& outcome) {
  const auto found = std::ranges::find_if(outcome.fit_events, &FitEvent::is_misfit);
  return found != outcome.fit_events.end() ? &*found : nullptr;
}

Outcome InputFit::run(uint64_t seed) {
  seed_ = seed;
  exact_ = seed == 0;
  attempts_ = 0;
  Outcome best = attempt(sizes_);
  while (const FitEvent* misfit = misfit_of(best)) {
    if (improve(best, candidates_for(best))) continue;
    if (!relax(*misfit)) return best;
    best = attempt(best.choices);
  }
  sizes_ = best.choices;
  std::erase_if(sizes_, [](const Choice& choice) {
    return choice.type != ChoiceType::Span && choice.type != ChoiceType::Extent;
  });
  return best;
}

Outcome InputFit::attempt(Choices draws) {
  ++attempts_;
  std::erase_if(draws, [](const Choice& choice) { return choice.has_literal(); });
  for (Choice file : files_) {
    file.min = exact_ ? 1 : 0;
    draws.push_back(std::move(file));
  }
  return run_({seed_, std::move(draws)});
}

bool InputFit::improve(Outcome& best, const Candidates& candidates) {
  for (size_t i = 0; i < candidates.size() && attempts_ < kMaxAttempts; ++i) {
    Outcome outcome = attempt(candidates[i]);
    if (progress_of(outcome) <= progress_of(best)) continue;
    best = std::move(outcome);
    return true;
  }
  return false;
}

InputFit::Candidates InputFit::candidates_for(const Outcome& outcome) {
  // An extent names its file by the label of the draw that takes it.
  for (const FitEvent& event : outcome.fit_events) {
    if (event.type == Event::Taken && literal_of(files_.at(event.input)).kind != Literal::Kind::Numbers)
      files_[event.input].label = event.label;
  }
  const FitEvent& misfit = *misfit_of(outcome);
  if (misfit.type == Event::TooLarge) return {};
  if (misfit.type == Event::TooWide) return width_candidates(outcome.choices);
  if (misfit.type != Event::WrongShape) return mode_candidates(outcome.choices);
  // A size may also be picked from a list, or be a power of what is drawn.
  return joined(size_candidates(outcome.choices, misfit, literal_of(files_.at(misfit.input))),
                mode_candidates(outcome.choices));
}

/// Takes the last resorts, which round the values and take a row for a vector.
bool InputFit::relax(const FitEvent& misfit) {
  if (misfit.type == Event::WrongValues) return std::exchange(exact_, false);
  if (misfit.type != Event::WrongShape || seed_ != 0) return false;
  Choice& file = files_.at(misfit.input);
  if (const Literal& row = literal_of(file);
      row.kind != Literal::Kind::Dense || row.rows != 1 || row.cols == 1)
    return false;
  Literal vector = literal_of(file);
  std::swap(vector.rows, vector.cols);
  set_literal(file, std::move(vector));
  return true;
}

}  // namespace warpfuzz
