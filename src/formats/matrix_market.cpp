#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "formats/formats.hpp"
#include "formats/literals.hpp"
#include "formats/text_lines.hpp"

namespace warpfuzz {
namespace {

using Kind = Literal::Kind;
using Element = Literal::Element;

enum class Symmetry : uint8_t { General, Symmetric, Skew };

constexpr std::string_view kBannerExample = "'%%MatrixMarket matrix coordinate real general'";

template <typename T>
std::optional<T> parse_whole_word(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return error == std::errc{} && end == word.data() + word.size() ? std::optional(value) : std::nullopt;
}

/// libstdc++ reads on past the end of "inf" or "nan" for this type, up to a zero byte, which a string has.
std::optional<long double> parse_wide(const std::string& word) { return parse_whole_word<long double>(word); }

/// Takes Fortran's exponent letter too, and rounds what is too small for a `double`.
std::optional<double> parse_real(std::string_view word) {
  if (const std::optional<double> value = parse_whole_word<double>(word)) return value;
  std::string text = lower_case(word);
  std::ranges::replace(text, 'd', 'e');
  const std::optional<long double> wide = parse_wide(text);
  if (!wide || std::isinf(static_cast<double>(*wide))) return std::nullopt;
  return parse_whole_word<double>(text).value_or(static_cast<double>(*wide));
}

/// Takes "3.0" and "1e3" too, which programs that hold everything as floats write.
std::optional<long double> parse_integer(std::string_view word) {
  if (const std::optional<int64_t> value = parse_whole_word<int64_t>(word)) return *value;
  const std::optional<long double> value = parse_wide(std::string(word));
  if (!value || !(std::abs(*value) < 0x1p64L) || *value != std::trunc(*value)) return std::nullopt;
  // Integers have no negative zero.
  return *value == 0 ? 0 : *value;
}

class Reader {
 public:
  Reader(std::string_view text, const std::string& name, size_t first_line)
      : lines_(text, name, first_line) {}

  Literal read() {
    read_banner();
    read_sizes();
    for (uint64_t done = 0; done < claimed_; ++done) {
      if (!lines_.next_line(kCommentMarks)) {
        lines_.refuse(
            fmt::format("the file ends after {} of the {} entries that its header claims", done, claimed_));
      }
      matrix_.kind == Kind::Sparse ? read_entry() : matrix_.values.push_back(read_value());
      end_line();
      limit_values(matrix_.values.size());
    }
    if (lines_.next_line(kCommentMarks))
      lines_.refuse(fmt::format("there are more entries than the {} that the header claims", claimed_));
    matrix_.kind == Kind::Sparse ? normalise_entries(matrix_) : unfold_columns();
    const auto is_too_wide = [](long double sum) { return std::abs(sum) >= 0x1p64L; };
    if (matrix_.element == Element::Integer && std::ranges::any_of(matrix_.values, is_too_wide))
      lines_.refuse("the entries at one position add up to more than 64 bits");
    return std::move(matrix_);
  }

 private:
  std::string read_keyword(std::string_view what) {
    std::string word = lower_case(lines_.next_word());
    if (word.empty()) lines_.refuse(fmt::format("the banner has no {}, unlike {}", what, kBannerExample));
    return word;
  }

  void find_banner() {
    std::string found = "the end of the file";
    while (lines_.next_line("#")) {
      const std::string_view word = lines_.next_word();
      if (lower_case(word) == "%%matrixmarket" || lower_case(word) == "%matrixmarket") return;
      if (word.starts_with('%')) continue;
      found = in_quotes(word);
      break;
    }
    lines_.refuse(fmt::format("{} comes before any banner such as {}", found, kBannerExample));
  }

  void read_banner() {
    find_banner();
    const std::string object = read_keyword("object");
    if (object != "matrix") lines_.refuse(fmt::format("the object is {}, not 'matrix'", in_quotes(object)));
    const std::string format = read_keyword("format");
    if (format != "coordinate" && format != "array")
      lines_.refuse(fmt::format("the format is {}, not 'coordinate' or 'array'", in_quotes(format)));
    matrix_.kind = format == "array" ? Kind::Dense : Kind::Sparse;
    read_field();
    read_symmetry();
  }

  void read_field() {
    const std::string field = read_keyword("field");
    if (field == "complex")
      lines_.refuse("complex matrices are not supported; give the real or the imaginary part on its own");
    is_pattern_ = field == "pattern";
    if (is_pattern_ && matrix_.kind == Kind::Dense) lines_.refuse("an array cannot be a pattern");
    if (is_pattern_ || field == "integer" || field == "unsigned-integer") {
      matrix_.element = Element::Integer;
    } else if (field != "real" && field != "double") {
      lines_.refuse(fmt::format("the field is {}, not 'real', 'integer' or 'pattern'", in_quotes(field)));
    }
  }

  void read_symmetry() {
    const std::string symmetry = read_keyword("symmetry");
    if (symmetry == "symmetric" || symmetry == "hermitian") {
      symmetry_ = Symmetry::Symmetric;
    } else if (symmetry == "skew-symmetric") {
      symmetry_ = Symmetry::Skew;
    } else if (symmetry != "general") {
      lines_.refuse(fmt::format("the symmetry is {}, not 'general', 'symmetric' or 'skew-symmetric'",
                                in_quotes(symmetry)));
    }
  }

  int64_t read_count(std::string_view what, int64_t min, int64_t max) {
    const std::string_view word = lines_.next_word();
    if (word.empty()) lines_.refuse(fmt::format("the line ends before its {}", what));
    const std::optional<long double> value = parse_integer(word);
    if (!value) lines_.refuse(fmt::format("the {} is {}, not a whole number", what, in_quotes(word)));
    if (*value < min || *value > max)
      lines_.refuse(fmt::format("the {} is {}, outside {} to {}", what, in_quotes(word), min, max));
    return static_cast<int64_t>(*value);
  }

  void read_sizes() {
    if (!lines_.next_line(kCommentMarks)) lines_.refuse("the file ends before its line of sizes");
    const int64_t rows = matrix_.rows = read_count("number of rows", 0, kMaxExtent);
    const int64_t cols = matrix_.cols = read_count("number of columns", 0, kMaxExtent);
    if (symmetry_ != Symmetry::General && rows != cols)
      lines_.refuse(fmt::format("a matrix with a symmetry must be square, not {} x {}", rows, cols));
    const int64_t in_array = symmetry_ == Symmetry::General     ? rows * cols
                             : symmetry_ == Symmetry::Symmetric ? rows * (rows + 1) / 2
                                                                : rows * (rows - 1) / 2;
    claimed_ = static_cast<uint64_t>(
        matrix_.kind == Kind::Dense ? in_array : read_count("number of entries", 0, INT64_MAX));
    limit_values(matrix_.kind == Kind::Dense ? static_cast<uint64_t>(rows * cols) : claimed_);
    end_line();
  }

  void limit_values(uint64_t count) const {
    if (count > kMaxInputValues) lines_.refuse(too_many_values(count));
  }

  void end_line() {
    const std::string_view word = lines_.next_word();
    if (!word.empty())
      lines_.refuse(fmt::format("{} is more than the banner allows on this line", in_quotes(word)));
  }

  long double read_value() {
    if (is_pattern_) return 1;
    const std::string_view word = lines_.next_word();
    if (word.empty()) lines_.refuse("the line ends before its value");
    if (matrix_.element == Element::Integer) {
      if (const std::optional<long double> value = parse_integer(word)) return *value;
      lines_.refuse(fmt::format("the value is {}, not an integer of 64 bits", in_quotes(word)));
    }
    if (const std::optional<double> value = parse_real(word)) return *value;
    lines_.refuse(fmt::format("the value is {}, not a number that fits a double{}", in_quotes(word),
                              word.find(',') != std::string_view::npos ? "; write it with no comma" : ""));
  }

  long double mirrored(long double value) const { return symmetry_ == Symmetry::Skew ? 0 - value : value; }

  void read_entry() {
    const auto row = static_cast<uint32_t>(read_count("row", 1, matrix_.rows) - 1);
    const auto col = static_cast<uint32_t>(read_count("column", 1, matrix_.cols) - 1);
    const long double value = read_value();
    matrix_.positions.push_back({row, col});
    matrix_.values.push_back(value);
    if (symmetry_ == Symmetry::Skew && row == col && value != 0)
      lines_.refuse("a skew-symmetric matrix has only zeros on its diagonal");
    if (symmetry_ == Symmetry::General || row == col) return;
    // Mirroring a file that lists both triangles would double its values.
    (row > col ? has_lower_ : has_upper_) = true;
    if (has_lower_ && has_upper_)
      lines_.refuse("there are entries on both sides of the diagonal; list one side, or say 'general'");
    matrix_.positions.push_back({col, row});
    matrix_.values.push_back(mirrored(value));
  }

  /// An array lists columns, and with a symmetry only their lower parts.
  void unfold_columns() {
    const auto rows = static_cast<size_t>(matrix_.rows);
    const auto cols = static_cast<size_t>(matrix_.cols);
    std::vector<long double> by_rows(rows * cols);
    for (size_t col = 0, next = 0; next < matrix_.values.size(); ++col) {
      const size_t top = symmetry_ == Symmetry::General ? 0 : symmetry_ == Symmetry::Skew ? col + 1 : col;
      for (size_t row = top; row < rows; ++row, ++next) {
        if (symmetry_ != Symmetry::General) by_rows[col * cols + row] = mirrored(matrix_.values[next]);
        by_rows[row * cols + col] = matrix_.values[next];
      }
    }
    matrix_.values = std::move(by_rows);
  }

  TextLines lines_;
  Literal matrix_;
  Symmetry symmetry_ = Symmetry::General;
  bool is_pattern_ = false;
  bool has_lower_ = false;
  bool has_upper_ = false;
  uint64_t claimed_ = 0;
};

}  // namespace

Literal read_matrix_market(std::string_view text, const std::string& name, size_t first_line) {
  return Reader(text, name, first_line).read();
}

std::string write_matrix_market(const Literal& matrix) {
  const bool is_sparse = matrix.kind == Kind::Sparse;
  const size_t count = matrix.values.size();
  std::string text =
      fmt::format("%%MatrixMarket matrix {} {} general\n{} {}{}\n", is_sparse ? "coordinate" : "array",
                  matrix.element == Element::Integer ? "integer" : "real", matrix.rows, matrix.cols,
                  is_sparse ? fmt::format(" {}", count) : "");
  const auto rows = static_cast<size_t>(matrix.rows);
  for (size_t i = 0; i < count; ++i) {
    if (is_sparse) text += fmt::format("{} {} ", matrix.positions[i].row + 1, matrix.positions[i].col + 1);
    const size_t index = is_sparse ? i : i % rows * static_cast<size_t>(matrix.cols) + i / rows;
    text.append(value_text(matrix, matrix.values[index])).push_back('\n');
  }
  return text;
}

}  // namespace warpfuzz
