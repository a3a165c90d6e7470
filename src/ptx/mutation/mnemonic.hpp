#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "ptx/types.hpp"

namespace warpfuzz::ptx {

/// A mnemonic, split at its dots.
class Mnemonic {
 public:
  explicit Mnemonic(std::string_view text) {
    for (size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
      end = std::min(text.find_first_of(". \t\r\n", begin), text.size());
      if (end != begin || begin == 0) words_.push_back(text.substr(begin, end - begin));
    }
  }

  std::string_view opcode() const { return words_.front(); }
  bool is(std::initializer_list<std::string_view> opcodes) const {
    return std::ranges::count(opcodes, opcode()) != 0;
  }
  bool has(std::string_view word) const { return std::ranges::count(words_, word) != 0; }
  /// Gives the first of its words that is among these, or an empty one.
  std::string_view one_of(std::initializer_list<std::string_view> choices) const {
    const auto found = std::ranges::find_first_of(words_, choices);
    return found == words_.end() ? "" : *found;
  }
  std::string_view last() const { return words_.back(); }
  std::optional<Type> type() const { return type_named(last()); }
  /// Gives its word for a state space, such as "shared::cta", or an empty one.
  std::string_view space() const {
    const auto found =
        std::ranges::find_if(words_, [](std::string_view word) { return space_named(word).has_value(); });
    return found == words_.end() ? "" : *found;
  }

  /// Gives the text with `to` in the place of `from`. An empty `to` removes the word.
  std::string with(std::string_view from, std::string_view to) const {
    std::string text;
    for (const std::string_view own : words_) {
      if (const std::string_view word = own == from ? to : own; !word.empty())
        (text += text.empty() ? "" : ".") += word;
    }
    return text;
  }

 private:
  std::vector<std::string_view> words_;
};

}  // namespace warpfuzz::ptx
