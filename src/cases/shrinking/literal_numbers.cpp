#include "cases/shrinking/literal_numbers.hpp"

#include <algorithm>
#include <bit>

#include "cases/literals/held_literal.hpp"
#include "formats/literals.hpp"

namespace warpfuzz {
namespace {

using Number = std::vector<uint32_t>;

/// At most this many runs of each length are tried.
constexpr size_t kMaxRuns = 32;

bool is_number(const Choice& choice) {
  return choice.type == ChoiceType::Literal && literal_of(choice).numbers.size() == 1;
}

void set_number(Choice& choice, Number number) {
  trim_number(number);
  set_literal(
      choice,
      {.kind = Literal::Kind::Numbers, .element = Literal::Element::Integer, .numbers = {std::move(number)}});
}

/// Clears the bits in [begin, end) and, if `closes_up`, moves the higher ones down.
Number without_bits(const Number& number, size_t begin, size_t end, bool closes_up) {
  Number result(number.size());
  for (size_t bit = 0; bit < 32 * number.size(); ++bit) {
    if ((bit >= begin && bit < end) || (number[bit / 32] >> bit % 32 & 1) == 0) continue;
    const size_t place = closes_up && bit >= end ? bit - (end - begin) : bit;
    result[place / 32] |= uint32_t{1} << place % 32;
  }
  return result;
}

void add_cuts(const std::vector<size_t>& positions, size_t length, std::vector<Edit>& edits) {
  for (size_t run = std::bit_floor(length); run > 0; run /= 2) {
    const size_t runs = (length + run - 1) / run;
    for (size_t i = runs; i > runs - std::min(runs, kMaxRuns); --i) {
      for (const bool closes_up : {true, false}) {
        edits.emplace_back([=](Script& script) {
          for (const size_t position : positions) {
            Choice& choice = script.choices[position];
            set_number(choice,
                       without_bits(literal_of(choice).numbers[0], (i - 1) * run, i * run, closes_up));
          }
        });
      }
    }
  }
}

}  // namespace

void shrink_literal_number(const Choices& choices, size_t position, std::vector<Edit>& edits) {
  if (!is_number(choices[position])) return;
  const size_t length = bit_length_of(literal_of(choices[position]).numbers[0]);
  for (uint32_t small = 0; small < 4 && std::bit_width(small) < static_cast<int64_t>(length); ++small)
    edits.emplace_back([=](Script& script) { set_number(script.choices[position], {small}); });
  std::vector<size_t> together = sibling_bounds(choices, position);
  together.pop_back();
  std::erase_if(together, [&](size_t other) { return !is_number(choices[other]); });
  if (together.size() > 1) add_cuts(together, length, edits);
  add_cuts({position}, length, edits);
}

}  // namespace warpfuzz
