#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace warpfuzz {

struct HeldLiteral;

/// Holds every `int64_t` and every `uint64_t`.
using Wide = __int128_t;

/// Artefacts store these numbers, so a new type goes at the end.
enum class ChoiceType : uint8_t {
  Span,  ///< Has no value; the deeper choices that follow are its content.
  Boolean,
  Integer,
  Alternative,
  Seed,
  Real,
  Bytes,
  Hole,     ///< In a script: draw this one afresh.
  Literal,  ///< Data for a generator. The value is its hash.
  Extent,   ///< An integer that follows the shape of a literal, as its text says.
  Input,    ///< In a script: a user's file, for the next generator or that of its label. See `LiteralSupply`.
};

/// One node of the tree of draws that makes a case.
struct Choice {
  ChoiceType type = ChoiceType::Integer;
  uint32_t depth = 0;  ///< How many spans enclose it.
  std::string label;
  Wide value = 0;  ///< For `Real`, the bits of a double.
  Wide min = 0;    ///< For `Bytes`, the bounds are on the size.
  Wide max = 0;
  std::string text;  ///< The bytes, or the alternative's name.
  std::shared_ptr<const HeldLiteral> literal;

  bool has_literal() const { return type == ChoiceType::Literal || type == ChoiceType::Input; }
  bool is_whole() const { return type >= ChoiceType::Boolean && type <= ChoiceType::Seed; }
  double real() const;
  void set_real(double number);
};

/// A tree of choices, in the order they were drawn.
using Choices = std::vector<Choice>;

/// The value in [min, max] that is nearest to zero.
Wide simplest_in(Wide min, Wide max);

/// The position just past a choice and its content.
size_t subtree_end(const Choices& choices, size_t position);

/// Where the choice at `position` and each later one in the same span start, and last, where that span ends.
std::vector<size_t> sibling_bounds(const Choices& choices, size_t position);

/// A copy with [begin, end) replaced by the subtree of `donor` at `position`, which takes the depth of
/// `begin`.
Choices with_subtree(const Choices& choices, size_t begin, size_t end, const Choices& donor, size_t position);

/// Seeds from this one up are all equally simple.
inline constexpr Wide kSmallSeeds = 16;

/// Shortlex order: fewer choices, then the simpler value at the first difference. Seeds count last, since a
/// smaller input is worth any schedule.
bool is_simpler(const Choices& a, const Choices& b);

/// Appends the form that traces and scripts share. Unless `in_full`, a large literal is only named.
void encode_choice(const Choice& choice, std::string& bytes, bool in_full = false);
/// Any bytes give a well-formed tree: decoding stops at the first choice that is not.
/// A literal that is only named is taken from `known`; if it is not there, it becomes a hole.
Choices decode_choices(std::string_view bytes, const Choices& known = {});

}  // namespace warpfuzz
