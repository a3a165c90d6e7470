#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cases/choice.hpp"

namespace warpfuzz {

/// A script answers a property's draws. A draw that `choices` does not answer is made afresh from `seed`, or
/// takes its simplest value if `seed` is zero.
struct Script {
  uint64_t seed = 0;
  Choices choices;
};

/// Scripts travel in this form to workers, and are libFuzzer's inputs. Any bytes decode.
std::string encode_script(const Script& script);
Script decode_script(std::string_view bytes);

/// Answers each draw with the first unused choice of the same label in the same span. So an edit that adds or
/// removes draws leaves the meaning of all the others alone.
class ScriptReader {
 public:
  /// `choices` must outlive the reader.
  explicit ScriptReader(const Choices& choices);

  /// Uses up the answer to a draw of this label, and returns it. It returns null if there is none.
  const Choice* take(std::string_view label);
  /// The choice that `take` would use up.
  const Choice* peek(std::string_view label) const;
  const Choice* take_literal(std::string_view label);
  void enter_span(std::string_view label);
  void leave_span() { first_unused_.pop_back(); }

 private:
  static constexpr size_t kNone = SIZE_MAX;

  enum class Sort : uint8_t { Span, Literal, Value };

  bool answers(size_t position, std::string_view label, Sort sort) const;
  size_t unlink(std::string_view label, Sort sort);

  const Choices& choices_;
  std::vector<size_t> next_unused_;  ///< For each choice, this has the position of its next unused sibling.
  /// For each open span, this has the position of its first unused choice.
  std::vector<size_t> first_unused_;
};

}  // namespace warpfuzz
