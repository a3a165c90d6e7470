#include "formats/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <vector>

#include "formats/binary.hpp"
#include "formats/formats.hpp"
#include "formats/literals.hpp"
#include "formats/text_lines.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using Element = Literal::Element;

constexpr size_t kVersionAt = 6;
constexpr size_t kHeaderSizeAt = 8;
constexpr size_t kAlignment = 64;
/// This is the limit of NumPy 2.
constexpr size_t kMaxDimensions = 64;

/// The Python dictionary that describes the array.
class Header {
 public:
  Header(std::string_view bytes, const std::string& name) : name_(name) {
    if (!kNpyMagic.starts_with(bytes.substr(0, kNpyMagic.size())))
      refuse_at_byte(name, 0, "it does not start as a .npy file does");
    ByteReader reader(bytes.substr(std::min(bytes.size(), kVersionAt)));
    const int version = reader.read<uint8_t>();
    reader.read<uint8_t>();
    if (!reader.failed() && (version < 1 || version > 3))
      refuse_at_byte(name, kVersionAt, fmt::format("it has format version {}, not 1, 2 or 3", version));
    const size_t size = version == 1 ? reader.read<uint16_t>() : reader.read<uint32_t>();
    if (reader.failed() || size > reader.left())
      refuse_at_byte(name, bytes.size(), "the file ends within its header");
    start_ = bytes.size() - reader.left();
    text_ = bytes.substr(start_, size);
  }

  size_t end() const { return start_ + text_.size(); }

  /// Returns NumPy's name for the type, such as "<f4".
  std::string_view type_name() const {
    const std::string_view rest = value_of("descr");
    if (!rest.starts_with('\'') && !rest.starts_with('"'))
      refuse(rest, "arrays of records are not supported");
    return rest.substr(1, rest.find(rest[0], 1) - 1);
  }

  /// The type's name without its byte order.
  std::string_view type_code() const {
    const std::string_view name = type_name();
    return name.substr(name.find_first_of("<>|=") == 0 ? 1 : 0);
  }

  NpyType type() const {
    const std::string_view rest = value_of("descr");
    const std::string_view name = type_name();
    const std::string_view code = type_code();
    if (code.starts_with('c'))
      refuse(rest, "complex arrays are not supported; give the real or the imaginary part on its own");
    for (const std::string_view known :
         {"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"}) {
      if (code == known) return {name.starts_with('>'), code[0], static_cast<size_t>(code[1] - '0')};
    }
    refuse(rest, fmt::format("the type {} is no float or integer of up to 64 bits", in_quotes(name)));
  }

  bool is_fortran_order() const {
    const std::string_view rest = value_of("fortran_order");
    if (!rest.starts_with("True") && !rest.starts_with("False"))
      refuse(rest, "fortran_order is neither True nor False");
    return rest.starts_with("True");
  }

  std::vector<int64_t> shape() const {
    const std::string_view whole = value_of("shape");
    if (!whole.starts_with('(')) refuse(whole, "the shape is no tuple");
    std::vector<int64_t> extents;
    // Python 2 wrote long integers as 3L.
    for (std::string_view rest = skip(whole.substr(1), " "); !rest.starts_with(')');
         rest = skip(rest, " ,L")) {
      int64_t extent = -1;
      const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), extent).ptr;
      if (extent < 0 || extent > kMaxExtent)
        refuse(rest, fmt::format("the shape's sizes must be whole numbers from 0 to {}", kMaxExtent));
      if (extents.size() == kMaxDimensions)
        refuse(whole, fmt::format("the array has over {} dimensions", kMaxDimensions));
      extents.push_back(extent);
      rest.remove_prefix(static_cast<size_t>(end - rest.data()));
    }
    return extents;
  }

 private:
  static std::string_view skip(std::string_view text, std::string_view characters) {
    return text.substr(std::min(text.find_first_not_of(characters), text.size()));
  }

  /// Returns the rest of the header, starting at the key's value.
  std::string_view value_of(std::string_view key) const {
    const size_t at = text_.find(key);
    const size_t colon = text_.find(':', at);
    if (colon == std::string_view::npos) refuse(text_, fmt::format("the header has no '{}'", key));
    return skip(text_.substr(colon + 1), " \t\n");
  }

  [[noreturn]] void refuse(std::string_view rest, std::string_view mistake) const {
    refuse_at_byte(name_, end() - rest.size(), mistake);
  }

  const std::string& name_;
  size_t start_ = 0;
  std::string_view text_;
};

double half_value(uint64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10 & 0x1f);
  const auto fraction = static_cast<double>(bits & 0x3ff);
  const double finite =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  const double magnitude = exponent < 0x1f ? finite
                           : fraction == 0 ? std::numeric_limits<double>::infinity()
                                           : std::numeric_limits<double>::quiet_NaN();
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

long double read_value(const char* bytes, const NpyType& type) {
  uint64_t bits = 0;
  for (size_t i = 0; i < type.size; ++i)
    bits = bits << 8 | static_cast<uint8_t>(bytes[type.big_endian ? i : type.size - 1 - i]);
  const size_t unused = 64 - 8 * type.size;
  if (type.kind == 'i') return static_cast<int64_t>(bits << unused) >> unused;
  if (type.kind != 'f') return bits;
  if (type.size == 2) return half_value(bits);
  return type.size == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

std::string_view type_for(const Literal& dense) {
  if (dense.element != Element::Integer) return dense.element == Element::Float ? "<f4" : "<f8";
  return std::ranges::any_of(dense.values, [](long double value) { return value > INT64_MAX; }) ? "<u8"
                                                                                                : "<i8";
}

/// Such as "2 x 3".
std::string shape_text(const std::vector<int64_t>& shape) {
  std::vector<std::string> extents;
  extents.reserve(shape.size());
  for (const int64_t extent : shape) extents.push_back(std::to_string(extent));
  return shape.empty() ? "1" : join(extents, " x ");
}

/// The count stops growing at 2^64, which no file holds.
__uint128_t value_count(const std::vector<int64_t>& shape) {
  __uint128_t count = 1;
  for (const int64_t extent : shape) count = std::min(count * extent, __uint128_t{1} << 64);
  return count;
}

/// Returns the rows and columns. Axes of size 1 are dropped from the left until two are left, which moves no
/// value.
std::vector<int64_t> matrix_shape(const NpyArray& array, const std::string& name) {
  std::vector<int64_t> shape = array.shape();
  while (shape.size() > 2) {
    const auto unit = std::ranges::find(shape, 1);
    if (unit == shape.end()) {
      throw Refusal(fmt::format("{}: the array is {}, which is no matrix; reshape it, or save one slice",
                                name, shape_text(array.shape())));
    }
    shape.erase(unit);
  }
  shape.resize(2, 1);
  return shape;
}

}  // namespace

NpyArray::NpyArray(std::string_view bytes, const std::string& name) {
  const Header header(bytes, name);
  type_ = header.type();
  is_fortran_order_ = header.is_fortran_order();
  shape_ = header.shape();
  require_size(name, bytes.size(), header.end() + value_count(shape_) * type_.size,
               shape_text(shape_) + " values");
  data_ = bytes.substr(header.end());
}

Element NpyArray::element() const {
  if (type_.kind != 'f') return Element::Integer;
  return type_.size == sizeof(double) ? Element::Double : Element::Float;
}

long double NpyArray::operator[](size_t index) const {
  if (!is_fortran_order_) return read_value(&data_[index * type_.size], type_);
  size_t reversed = 0;
  for (size_t axis = shape_.size(); axis-- > 0;) {
    const auto extent = static_cast<size_t>(shape_[axis]);
    reversed = reversed * extent + index % extent;
    index /= extent;
  }
  return read_value(&data_[reversed * type_.size], type_);
}

std::optional<std::string> read_npy_string(std::string_view bytes, const std::string& name) {
  const Header header(bytes, name);
  if (header.type_code().find_first_of("SU") != 0 || !header.shape().empty()) return std::nullopt;
  // Without its zeros, ASCII is the same in bytes and in UTF-32 of either byte order.
  std::string text(bytes.substr(header.end()));
  std::erase(text, '\0');
  return text;
}

Literal read_npy(std::string_view bytes, const std::string& name) {
  const NpyArray array(bytes, name);
  const std::vector<int64_t> shape = matrix_shape(array, name);
  if (array.size() > kMaxInputValues)
    throw Refusal(fmt::format("{}: {}", name, too_many_values(array.size())));
  Literal matrix = {Literal::Kind::Dense, array.element(), shape[0], shape[1]};
  matrix.values.resize(array.size());
  for (size_t i = 0; i < array.size(); ++i) matrix.values[i] = array[i];
  return matrix;
}

bool fits_npy(const Literal& dense) {
  const long double least = type_for(dense) == "<u8" ? 0 : INT64_MIN;
  return dense.element != Element::Integer ||
         std::ranges::all_of(dense.values, [&](long double value) { return value >= least; });
}

std::string write_npy(const Literal& dense) {
  const std::string_view type = type_for(dense);
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}, {}), }}", type,
                                   dense.rows, dense.cols);
  while ((kHeaderSizeAt + sizeof(uint16_t) + header.size() + 1) % kAlignment != 0) header += ' ';
  std::string bytes = std::string(kNpyMagic) + '\1' + '\0';
  append_bytes(bytes, static_cast<uint16_t>(header.size() + 1));
  bytes += header + '\n';
  for (const long double value : dense.values) {
    if (type == "<f4") append_bytes(bytes, static_cast<float>(value));
    if (type == "<f8") append_bytes(bytes, static_cast<double>(value));
    if (dense.element == Element::Integer)
      append_bytes(bytes, static_cast<uint64_t>(static_cast<__int128_t>(value)));
  }
  return bytes;
}

}  // namespace warpfuzz
