#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace warpfuzz {

class Case;

/// Data that is given and not generated: a user's file, or what shrinking and mutation have made of one.
struct Literal {
  enum class Kind : uint8_t { Sparse, Dense, Numbers };
  enum class Element : uint8_t { Float, Double, Integer };
  /// Rows and columns count from zero.
  struct Position {
    uint32_t row;
    uint32_t col;
  };

  Kind kind = Kind::Dense;
  Element element = Element::Double;
  /// The rows and columns are each below 2^31. A vector is one column.
  int64_t rows = 0;
  int64_t cols = 0;
  /// A sparse matrix has a position for each value. They are distinct, and sorted by row and then column.
  std::vector<Position> positions = {};
  /// A dense matrix has its values row by row. The type holds every `double` and 64-bit integer exactly.
  std::vector<long double> values = {};
  /// Each number is unsigned, and is made of little-endian 32-bit words with no zero word at the top.
  std::vector<std::vector<uint32_t>> numbers = {};
};

/// Whether the case holds literal data for any of its generators.
bool has_literals(const Case& c);

/// Returns the case's data for a generator of your own. If it returns null, draw as usual. Under `replay
/// --input` the data is the next file. A matrix is converted to `kind`, and `Numbers` gives one number a
/// call. The data lasts as long as the case. Shrinking and mutation change its size and values, so check what
/// you rely on.
const Literal* take_literal(Case& c, std::string_view label, Literal::Kind kind);

/// Rejects the case because the data that was taken last will not do. `replay --input` shows the file's name
/// and `reason`, such as "it is not symmetric".
[[noreturn]] void reject_literal(Case& c, std::string_view reason);

/// Lets reports show an input and write it as a file that `take_literal` would take under this label. Call it
/// if `c.describing()`.
void record_input(Case& c, std::string_view label, const Literal& data);

}  // namespace warpfuzz
