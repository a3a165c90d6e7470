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

/// It takes a `std::string` for its final zero byte: for `long double`, libstdc++ reads on past the end of
/// "inf" or "nan" until it meets one.
std::optional<long double> parse_wide(const std::string& word) { return parse_whole_word<long double>(word); }

/// Parses a real number. It accepts Fortran's exponent letter too, and rounds what is too small for a
/// `double`.
std::optional<double> parse_real(std::string_view word) {
  if (const std::optional<double> value = parse_whole_word<double>(word)) return value;
  std::string text = lower_case(word);
  std::ranges::replace(text, 'd', 'e');
  const std::optional<long double> wide = parse_wide(text);
  if (!wide || std::isinf(static_cast<double>(*wide))) return std::nullopt;
  return parse_whole_word<double>(text).value_or(static_cast<double>(*wide));
}

/// Parses an integer. It accepts "3.0" and "1e3" too, which programs that hold everything as floats write.
std::optional<long double> parse_integer(std::string_view word) {
  if (const std::optional<int64_t> value = parse_whole_word<int64_t>(word)) return *value;
  const std::optional<long double> value = parse_wide(std::string(word));
  if (!value || !(std::abs(*value) < 0x1p64L) || *value != std::trunc(*value)) return std::nullopt;
  // Integers have no negative zero.
  return *value == 0 ? 0 : *value;
}

bool is_banner_start(std::string_view word) {
  const std::string lower = lower_case(word);
  return lower == "%%matrixmarket" || lower == "%matrixmarket";
}

bool is_written_as_integer(std::string_view word) {
  return word != "-0" && (parse_whole_word<int64_t>(word) || parse_whole_word<uint64_t>(word));
}

/// Whether the first line that is no comment comes before any banner.
bool lacks_banner(TextLines lines) {
  while (lines.next_line("#")) {
    const std::string_view word = lines.next_word();
    if (is_banner_start(word)) return false;
    if (!word.starts_with('%')) return true;
  }
  return false;
}

class Reader {
 public:
  Reader(std::string_view text, const std::string& name, size_t first_line)
      : lines_(text, name, first_line) {}

  Literal read() {
    read_banner();
    return read_matrix();
  }

  /// Reads the text as a general coordinate file. It refuses one that another banner would also fit, and
  /// would make another matrix of.
  Literal read_without_banner() {
    const TextLines start = lines_;
    has_banner_ = false;
    matrix_.kind = Kind::Sparse;
    infer_field(start);
    Literal matrix = read_matrix();
    if (matrix.rows == matrix.cols && has_lower_ != has_upper_) {
      start.refuse(fmt::format(
          "there is no banner, and all entries lie in one triangle, so the matrix may be symmetric; start "
          "the "
          "file with '%%MatrixMarket matrix coordinate {} symmetric', or with 'general' for the last word",
          is_pattern_                          ? "pattern"
          : matrix.element == Element::Integer ? "integer"
                                               : "real"));
    }
    return matrix;
  }

 private:
  Literal read_matrix() {
    read_sizes();
    for (uint64_t done = 0; done < claimed_; ++done) {
      if (!lines_.next_line(kCommentMarks)) {
        refuse(
            fmt::format("the file ends after {} of the {} entries that its header claims", done, claimed_));
      }
      matrix_.kind == Kind::Sparse ? read_entry() : matrix_.values.push_back(read_value());
      end_line();
      limit_values(matrix_.values.size());
    }
    if (lines_.next_line(kCommentMarks))
      refuse(fmt::format("there are more entries than the {} that the header claims", claimed_));
    matrix_.kind == Kind::Sparse ? normalise_entries(matrix_) : unfold_columns();
    if (has_too_wide_sum(matrix_)) refuse(kTooWideSum);
    return std::move(matrix_);
  }

  /// Infers the type of the values. The file is a pattern if its first entry has no value, and holds integers
  /// if all values are written as such.
  void infer_field(TextLines ahead) {
    matrix_.element = Element::Integer;
    ahead.next_line(kCommentMarks);
    for (bool is_first = true; ahead.next_line(kCommentMarks); is_first = false) {
      ahead.next_word();
      ahead.next_word();
      const std::string_view value = ahead.next_word();
      if (is_first) is_pattern_ = value.empty();
      if (is_pattern_) return;
      if (is_written_as_integer(value)) continue;
      matrix_.element = Element::Double;
      return;
    }
  }

  /// Without a banner a mistake may lie in what was assumed, so the message says what that was.
  [[noreturn]] void refuse(std::string_view mistake) const {
    if (has_banner_) lines_.refuse(mistake);
    lines_.refuse(
        fmt::format("{}. With no banner such as {}, a file must have a line 'ROWS COLUMNS ENTRIES', and then "
                    "each entry as "
                    "'ROW COLUMN VALUE' or each as 'ROW COLUMN', counted from 1",
                    mistake, kBannerExample));
  }

  std::string read_keyword(std::string_view what) {
    std::string word = lower_case(lines_.next_word());
    if (word.empty()) refuse(fmt::format("the banner has no {}, unlike {}", what, kBannerExample));
    return word;
  }

  void find_banner() {
    std::string found = "the end of the file";
    while (lines_.next_line("#")) {
      const std::string_view word = lines_.next_word();
      if (is_banner_start(word)) return;
      if (word.starts_with('%')) continue;
      found = in_quotes(word);
      break;
    }
    refuse(fmt::format("{} comes before any banner such as {}", found, kBannerExample));
  }

  void read_banner() {
    find_banner();
    const std::string object = read_keyword("object");
    if (object != "matrix") refuse(fmt::format("the object is {}, not 'matrix'", in_quotes(object)));
    const std::string format = read_keyword("format");
    if (format != "coordinate" && format != "array")
      refuse(fmt::format("the format is {}, not 'coordinate' or 'array'", in_quotes(format)));
    matrix_.kind = format == "array" ? Kind::Dense : Kind::Sparse;
    read_field();
    read_symmetry();
  }

  void read_field() {
    const std::string field = read_keyword("field");
    if (field == "complex")
      refuse("complex matrices are not supported; give the real or the imaginary part on its own");
    is_pattern_ = field == "pattern";
    if (is_pattern_ && matrix_.kind == Kind::Dense) refuse("an array cannot be a pattern");
    if (is_pattern_ || field == "integer" || field == "unsigned-integer") {
      matrix_.element = Element::Integer;
    } else if (field != "real" && field != "double") {
      refuse(fmt::format("the field is {}, not 'real', 'integer' or 'pattern'", in_quotes(field)));
    }
  }

  void read_symmetry() {
    const std::string symmetry = read_keyword("symmetry");
    if (symmetry == "symmetric" || symmetry == "hermitian") {
      symmetry_ = Symmetry::Symmetric;
    } else if (symmetry == "skew-symmetric") {
      symmetry_ = Symmetry::Skew;
    } else if (symmetry != "general") {
      refuse(fmt::format("the symmetry is {}, not 'general', 'symmetric' or 'skew-symmetric'",
                         in_quotes(symmetry)));
    }
  }

  int64_t read_count(std::string_view what, int64_t min, int64_t max) {
    const std::string_view word = lines_.next_word();
    if (word.empty()) refuse(fmt::format("the line ends before its {}", what));
    const std::optional<long double> value = parse_integer(word);
    if (!value) refuse(fmt::format("the {} is {}, not a whole number", what, in_quotes(word)));
    if (*value < min || *value > max)
      refuse(fmt::format("the {} is {}, outside {} to {}", what, in_quotes(word), min, max));
    return static_cast<int64_t>(*value);
  }

  void read_sizes() {
    if (!lines_.next_line(kCommentMarks)) refuse("the file ends before its line of sizes");
    const int64_t rows = matrix_.rows = read_count("number of rows", 0, kMaxExtent);
    const int64_t cols = matrix_.cols = read_count("number of columns", 0, kMaxExtent);
    if (symmetry_ != Symmetry::General && rows != cols)
      refuse(fmt::format("a matrix with a symmetry must be square, not {} x {}", rows, cols));
    const int64_t in_array = symmetry_ == Symmetry::General     ? rows * cols
                             : symmetry_ == Symmetry::Symmetric ? rows * (rows + 1) / 2
                                                                : rows * (rows - 1) / 2;
    claimed_ = static_cast<uint64_t>(
        matrix_.kind == Kind::Dense ? in_array : read_count("number of entries", 0, INT64_MAX));
    limit_values(matrix_.kind == Kind::Dense ? static_cast<uint64_t>(rows * cols) : claimed_);
    end_line();
  }

  void limit_values(uint64_t count) const {
    if (count > kMaxInputValues) refuse(too_many_values(count));
  }

  void end_line() {
    const std::string_view word = lines_.next_word();
    if (!word.empty())
      refuse(fmt::format("{} is more than {} on this line", in_quotes(word),
                         has_banner_ ? "the banner allows" : "is expected"));
  }

  long double read_value() {
    if (is_pattern_) return 1;
    const std::string_view word = lines_.next_word();
    if (word.empty()) refuse("the line ends before its value");
    if (matrix_.element == Element::Integer) {
      if (const std::optional<long double> value = parse_integer(word)) return *value;
      refuse(fmt::format("the value is {}, not an integer of 64 bits", in_quotes(word)));
    }
    if (const std::optional<double> value = parse_real(word)) return *value;
    refuse(fmt::format("the value is {}, not a number that fits a double{}", in_quotes(word),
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
      refuse("a skew-symmetric matrix has only zeros on its diagonal");
    if (row == col) return;
    (row > col ? has_lower_ : has_upper_) = true;
    if (symmetry_ == Symmetry::General) return;
    // Mirroring a file that lists both triangles would double its values.
    if (has_lower_ && has_upper_)
      refuse("there are entries on both sides of the diagonal; list one side, or say 'general'");
    matrix_.positions.push_back({col, row});
    matrix_.values.push_back(mirrored(value));
  }

  /// Rearranges an array file's values into rows. The file lists columns, and with a symmetry only their
  /// lower parts.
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
  bool has_banner_ = true;
  bool is_pattern_ = false;
  bool has_lower_ = false;
  bool has_upper_ = false;
  uint64_t claimed_ = 0;
};

}  // namespace

Literal read_matrix_market(std::string_view text, const std::string& name, size_t first_line) {
  return Reader(text, name, first_line).read();
}

Literal read_mtx_file(std::string_view text, const std::string& name) {
  Reader reader(text, name, 1);
  return lacks_banner(TextLines(text, name)) ? reader.read_without_banner() : reader.read();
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
