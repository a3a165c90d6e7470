#include "cases/mutation/sizes.hpp"

#include <algorithm>
#include <map>
#include <string_view>

namespace warpfuzz {
namespace {

/// More would not fit in a trace.
constexpr size_t kMostChoices = 40'000;
constexpr double kMostBytes = 1'000'000;

bool is_element(const Choices& choices, size_t position) {
  return position + 1 < choices.size() && choices[position].type == ChoiceType::Span &&
         choices[position + 1].depth > choices[position].depth && choices[position + 1].label == "more";
}

/// Gives the position of each element, and last that of the span which says that there are no more.
std::vector<size_t> elements_from(const Choices& choices, size_t first) {
  std::vector<size_t> starts = {first};
  while (is_element(choices, starts.back()) && choices[starts.back() + 1].value != 0)
    starts.push_back(subtree_end(choices, starts.back()));
  return starts;
}

void resize_collection(Choices& choices, size_t first, size_t count, Rng& rng) {
  const std::vector<size_t> starts = elements_from(choices, first);
  const size_t present = starts.size() - 1;
  const size_t each = present == 0 ? 4 : (starts.back() - first) / present;
  count = std::min(count, present + (kMostChoices - std::min(kMostChoices, choices.size())) / each);
  const auto at = [&](size_t position) { return choices.begin() + static_cast<ptrdiff_t>(position); };
  const bool repeats = present != 0 && rng.chance(0.5);
  Choices added;
  for (size_t i = present; i < count; ++i) {
    const size_t begin = repeats ? starts[i % present] : first;
    added.insert(added.end(), at(begin), at(repeats ? starts[i % present + 1] : first + 2));
    if (!repeats) added.back().value = 1;
  }
  const auto end = choices.erase(at(starts[std::min(count, present)]), at(starts.back()));
  choices.insert(end, added.begin(), added.end());
}

void resize_bytes(std::string& bytes, size_t size, Rng& rng) {
  const size_t period = bytes.empty() || rng.chance(0.3) ? 0
                        : rng.chance(0.5)                ? bytes.size()
                                                         : 1 + rng.below(bytes.size());
  while (bytes.size() < size)
    bytes += period == 0 ? static_cast<char>(rng.next()) : bytes[bytes.size() - period];
  bytes.resize(size);
}

}  // namespace

std::optional<size_t> pick_size(const Choices& choices, Rng& rng) {
  std::map<std::string_view, std::vector<size_t>> by_label;
  std::map<uint32_t, size_t> next_element;  // The keys are depths.
  for (size_t i = 0; i < choices.size(); ++i) {
    const Choice& choice = choices[i];
    bool is_size =
        (choice.type == ChoiceType::Integer || choice.type == ChoiceType::Bytes) && choice.min < choice.max;
    if (is_element(choices, i)) {
      is_size = next_element[choice.depth] != i || i == 0;
      if (choices[i + 1].value != 0) next_element[choice.depth] = subtree_end(choices, i);
    }
    if (is_size) by_label[choice.label].push_back(i);
  }
  if (by_label.empty()) return std::nullopt;
  const std::vector<size_t>& positions =
      std::next(by_label.begin(), static_cast<ptrdiff_t>(rng.below(by_label.size())))->second;
  return positions[rng.below(positions.size())];
}

double size_at(const Choices& choices, size_t position) {
  const Choice& choice = choices[position];
  if (choice.type == ChoiceType::Span)
    return static_cast<double>(elements_from(choices, position).size() - 1);
  return static_cast<double>(choice.type == ChoiceType::Bytes ? Wide{choice.text.size()} : choice.value);
}

void resize(Choices& choices, size_t position, double size, Rng& rng) {
  Choice& choice = choices[position];
  const auto length = static_cast<size_t>(std::clamp(size, 0.0, kMostBytes));
  if (choice.type == ChoiceType::Span) return resize_collection(choices, position, length, rng);
  if (choice.type == ChoiceType::Bytes) return resize_bytes(choice.text, length, rng);
  choice.value = static_cast<Wide>(std::clamp(size, -0x1p62, 0x1p63));
}

}  // namespace warpfuzz
