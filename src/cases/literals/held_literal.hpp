#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cases/choice.hpp"
#include "warpfuzz/literal.hpp"

namespace warpfuzz {

/// A trace has room for a literal of this size. It names a larger one by its hash.
inline constexpr size_t kMaxTracedLiteralBytes = size_t{64} << 10;

/// A literal that the copies of a case share. It never changes, so copying or comparing a case takes no
/// longer for a large one.
struct HeldLiteral {
  Literal data;
  uint64_t hash = 0;
  size_t encoded_bytes = 0;
  __uint128_t complexity = 0;  ///< Shrinking prefers fewer values, then a smaller shape, then simpler values.

  bool is_large() const { return encoded_bytes > kMaxTracedLiteralBytes; }
};

/// Makes `data` the literal of `choice`. What a case file cannot store is dropped now, so that a saved case
/// equals the one that ran: NaNs lose their payloads, and floats become doubles.
void set_literal(Choice& choice, Literal data);

inline const Literal& literal_of(const Choice& choice) { return choice.literal->data; }

bool holds_literals(const Choices& choices);
bool holds_large_literals(const Choices& choices);

/// What a choice of the type `Extent` may measure.
enum class Measure : uint8_t { Rows, Cols, Size };

int64_t measure_of(const Literal& matrix, Measure measure);

/// Returns the text of an `Extent` choice, such as "rows of A".
std::string extent_text(Measure measure, std::string_view literal_label);
bool is_extent_text(std::string_view text);
/// Returns the size that such a text names, or nothing if no literal in `choices` has its label.
std::optional<int64_t> resolve_extent(std::string_view text, const Choices& choices);

}  // namespace warpfuzz
