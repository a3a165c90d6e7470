#include "support/suggestions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <vector>

namespace warpfuzz {
namespace {

/// Returns the word in lower case, without leading dashes, and with one kind of separator.
std::string plain(std::string_view word) {
  std::string text(word.substr(std::min(word.find_first_not_of('-'), word.size())));
  for (char& c : text) c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

/// Insertions, deletions, changes, and swaps of neighbours.
size_t edits_between(const std::string& a, const std::string& b) {
  std::vector<std::vector<size_t>> edits(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& least = edits[i][j] = std::max(i, j);
      if (i == 0 || j == 0) continue;
      least =
          std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1, edits[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        least = std::min(least, edits[i - 2][j - 2] + 1);
    }
  }
  return edits.back().back();
}

constexpr size_t kMostEdits = 3;
constexpr size_t kUnrelated = SIZE_MAX;

/// A slip of a few letters is nearer than a part of the name, such as "add_row_sum" for "dense.add_row_sum".
size_t distance(const std::string& word, const std::string& candidate) {
  if (word.size() <= candidate.size() + kMostEdits) {
    const size_t edits = edits_between(word, candidate);
    if (edits <= std::clamp<size_t>(word.size() / 3, 1, kMostEdits)) return edits;
  }
  const bool is_part = word.size() >= 3 && candidate.find(word) != std::string::npos;
  return is_part ? kMostEdits + candidate.size() : kUnrelated;
}

}  // namespace

std::string suggestion(std::string_view word, std::span<const std::string> candidates,
                       std::string_view otherwise) {
  std::string text(otherwise);
  size_t least = kUnrelated;
  for (const std::string& candidate : candidates) {
    const size_t apart = distance(plain(word), plain(candidate));
    if (apart >= least) continue;
    least = apart;
    text = fmt::format("; did you mean '{}'?", candidate);
  }
  return text;
}

}  // namespace warpfuzz
