#include "model/wrong_cells.hpp"

#include <fmt/core.h>

#include <charconv>

#include "support/strings.hpp"

namespace warpfuzz {
namespace {

uint64_t take_number(std::string_view& text) {
  const std::string_view word = take_word(text);
  uint64_t number = 0;
  std::from_chars(word.data(), word.data() + word.size(), number);
  return number;
}

}  // namespace

// The label comes last and has its length before it, since it may hold anything.
std::string encode_wrong_cells(std::string_view label, const WrongCells& cells) {
  std::string text = fmt::format("{} {} {} {}", label.size(), cells.rows, cells.cols, cells.count);
  for (const auto& [start, length] : cells.runs) text += fmt::format(" {} {}", start, length);
  return fmt::format("{}:{}", text, label);
}

std::map<std::string, WrongCells> decode_wrong_cells(std::string_view bytes) {
  std::map<std::string, WrongCells> by_label;
  while (bytes.find(':') != std::string_view::npos) {
    std::string_view numbers = bytes.substr(0, bytes.find(':'));
    bytes.remove_prefix(numbers.size() + 1);
    const std::string_view label = bytes.substr(0, take_number(numbers));
    bytes.remove_prefix(label.size());
    WrongCells cells = {take_number(numbers), take_number(numbers), take_number(numbers)};
    while (!numbers.empty()) {
      const uint64_t start = take_number(numbers);
      cells.runs.emplace_back(start, take_number(numbers));
    }
    by_label.try_emplace(std::string(label), std::move(cells));
  }
  return by_label;
}

}  // namespace warpfuzz
