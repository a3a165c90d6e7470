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
  Span,  ///< A group of draws. It has no value; the deeper choices that follow it are its content.
  Boolean,
  Integer,
  Alternative,
  Seed,
  Real,
  Bytes,
  Hole,     ///< Only a script has holes. A hole says that its draw is to be made afresh.
  Literal,  ///< Given data for a generator, such as a matrix. The choice's value is the data's hash.
  Extent,  ///< An integer that follows the shape of a literal. The choice's text says how, as in "rows of A".
  Input,   ///< A user's file that no draw has taken yet. Only a script has these; see `LiteralSupply`.
};

/// One node of the tree of draws that makes a case.
struct Choice {
  ChoiceType type = ChoiceType::Integer;
  uint32_t depth = 0;  ///< How many spans enclose it.
  std::string label;
  Wide value = 0;  ///< A `Real` keeps the bits of its double here.
  Wide min = 0;    ///< The bounds of a `Bytes` choice are on its size.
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

/// Returns the positions of the choice at `position` and of its later siblings, followed by the position at
/// which their span ends.
std::vector<size_t> sibling_bounds(const Choices& choices, size_t position);

/// Returns a copy of `choices` in which [begin, end) is replaced by the subtree of `donor` at `position`. The
/// subtree is moved to the depth of the choice at `begin`.
Choices with_subtree(const Choices& choices, size_t begin, size_t end, const Choices& donor, size_t position);

/// Seeds from this one up are all equally simple.
inline constexpr Wide kSmallSeeds = 16;

/// The order that shrinking follows. `a` is simpler if it has fewer choices, or else the simpler value at the
/// first difference. Seeds are compared last, since a smaller input is worth any schedule.
bool is_simpler(const Choices& a, const Choices& b);

/// Appends a choice in the binary form that traces and scripts share. Unless `in_full` is set, a large
/// literal is written as its hash alone.
void encode_choice(const Choice& choice, std::string& bytes, bool in_full = false);
/// Decodes any bytes to a well-formed tree, by stopping at the first choice that does not fit in one. A
/// literal that was written as its hash is looked up in `known`, and becomes a hole if it is not there.
Choices decode_choices(std::string_view bytes, const Choices& known = {});

}  // namespace warpfuzz
