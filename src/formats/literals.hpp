#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuzz/literal.hpp"

namespace warpfuzz {

/// A matrix has at most this many rows, and as many columns.
inline constexpr int64_t kMaxExtent = INT32_MAX;

/// A matrix has at most this many values, so that a case fits in a message between processes.
inline constexpr size_t kMaxInputValues = size_t{1} << 26;

/// Returns a reader's message for a file with more values than that.
std::string too_many_values(uint64_t count);

/// One input of a case, given or generated, as it is recorded for a report.
struct NamedInput {
  std::string name;  ///< The generator's label. The numbers drawn under one label make one input.
  Literal data;
  bool too_large = false;  ///< If this is set, `data` has its kind and shape but no content.
};

bool operator==(const Literal& a, const Literal& b);

/// Returns the row and column of a matrix's `index`th value.
inline Literal::Position position_of(const Literal& matrix, size_t index) {
  if (matrix.kind == Literal::Kind::Sparse) return matrix.positions[index];
  const auto cols = static_cast<size_t>(matrix.cols);
  return {static_cast<uint32_t>(index / cols), static_cast<uint32_t>(index % cols)};
}

/// Sorts a sparse matrix's entries, and sums those at one position.
void normalise_entries(Literal& sparse);

/// Whether summing has left an integer of over 64 bits, which a reader refuses with `kTooWideSum`.
bool has_too_wide_sum(const Literal& matrix);
inline constexpr std::string_view kTooWideSum = "the entries at one position add up to more than 64 bits";

/// Drops the zero words at the top.
void trim_number(std::vector<uint32_t>& number);
size_t bit_length_of(const std::vector<uint32_t>& number);

/// These convert a matrix from one storage to the other. A sparse result leaves out the zeros.
Literal to_sparse(const Literal& dense);
Literal to_dense(const Literal& sparse);

/// Such as "a sparse 3 x 4 matrix with 2 entries", "a vector of 5 values" or "2 numbers".
std::string summary_of(const Literal& data);

/// Writes a value in the fewest digits that read back as the same `double` or integer.
std::string value_text(const Literal& matrix, long double value);

/// A compact form for other processes of this program. Any bytes decode to a valid literal or to none.
std::string encode_literal(const Literal& data);
std::optional<Literal> decode_literal(std::string_view bytes);

}  // namespace warpfuzz
