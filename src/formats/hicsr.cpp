#include <fmt/core.h>

#include "formats/binary.hpp"
#include "formats/formats.hpp"
#include "formats/literals.hpp"

namespace warpfuzz {
namespace {

// The header's fields that are read. The others are written with their usual values.
constexpr size_t kValueSizeAt = 16;
constexpr size_t kRowsAt = 56;
constexpr size_t kColsAt = 64;
constexpr size_t kEntriesAt = 72;
/// A scale and a transpose flag follow, in a value's room each.
constexpr size_t kFixedHeaderSize = 80;
constexpr size_t kIndexSize = sizeof(uint32_t);

/// Where a file's arrays are.
struct Layout {
  size_t value_size;
  size_t entries;

  size_t values_at() const { return kFixedHeaderSize + 2 * value_size; }
  size_t columns_at() const { return values_at() + entries * value_size; }
  size_t offsets_at() const { return columns_at() + entries * kIndexSize; }
};

int64_t read_extent(std::string_view bytes, const std::string& name, size_t offset, std::string_view what) {
  const auto extent = value_at<uint64_t>(bytes, offset);
  if (extent > kMaxExtent)
    refuse_at_byte(name, offset, fmt::format("{} {} are more than {}", extent, what, kMaxExtent));
  return static_cast<int64_t>(extent);
}

Layout read_header(std::string_view bytes, const std::string& name, Literal& matrix) {
  if (!kHicsrMagic.starts_with(bytes.substr(0, kHicsrMagic.size())))
    refuse_at_byte(name, 0, "it does not start as a .hicsr file does");
  if (bytes.size() < kFixedHeaderSize) refuse_at_byte(name, bytes.size(), "the file ends within its header");
  const Layout layout = {value_at<uint64_t>(bytes, kValueSizeAt), value_at<uint64_t>(bytes, kEntriesAt)};
  if (layout.value_size != sizeof(float) && layout.value_size != sizeof(double))
    refuse_at_byte(name, kValueSizeAt, fmt::format("values have {} bytes, not 4 or 8", layout.value_size));
  matrix.element = layout.value_size == sizeof(float) ? Literal::Element::Float : Literal::Element::Double;
  matrix.rows = read_extent(bytes, name, kRowsAt, "rows");
  matrix.cols = read_extent(bytes, name, kColsAt, "columns");
  require_size(name, bytes.size(),
               layout.values_at() + __uint128_t{layout.entries} * (layout.value_size + kIndexSize) +
                   static_cast<__uint128_t>(matrix.rows + 1) * kIndexSize,
               fmt::format("{} rows and {} entries", matrix.rows, layout.entries));
  if (layout.entries > kMaxInputValues) refuse_at_byte(name, kEntriesAt, too_many_values(layout.entries));
  return layout;
}

void read_entry(std::string_view bytes, const std::string& name, const Layout& layout, uint32_t row,
                Literal& matrix) {
  const size_t index = matrix.values.size();
  const size_t column_at = layout.columns_at() + index * kIndexSize;
  const auto col = value_at<uint32_t>(bytes, column_at);
  if (col >= matrix.cols) {
    refuse_at_byte(
        name, column_at,
        fmt::format("row {} has the column index {}, and there are {} columns", row, col, matrix.cols));
  }
  const size_t at = layout.values_at() + index * layout.value_size;
  matrix.positions.push_back({row, col});
  matrix.values.push_back(layout.value_size == sizeof(float) ? value_at<float>(bytes, at)
                                                             : value_at<double>(bytes, at));
}

void append_value(std::string& bytes, long double value, size_t size) {
  size == sizeof(float) ? append_bytes(bytes, static_cast<float>(value))
                        : append_bytes(bytes, static_cast<double>(value));
}

}  // namespace

Literal read_hicsr(std::string_view bytes, const std::string& name) {
  Literal matrix = {Literal::Kind::Sparse};
  const Layout layout = read_header(bytes, name, matrix);
  for (uint32_t row = 0; row <= matrix.rows; ++row) {
    const size_t at = layout.offsets_at() + row * kIndexSize;
    const size_t offset = value_at<uint32_t>(bytes, at);
    const size_t least = row == matrix.rows ? layout.entries : matrix.values.size();
    if (offset < least || offset > (row == 0 ? 0 : layout.entries)) {
      refuse_at_byte(name, at,
                     fmt::format("row offset {} is {}, but the offsets must rise from 0 to the {} entries",
                                 row, offset, layout.entries));
    }
    while (matrix.values.size() < offset) read_entry(bytes, name, layout, row - 1, matrix);
  }
  normalise_entries(matrix);
  return matrix;
}

std::string write_hicsr(const Literal& sparse) {
  const size_t value_size = sparse.element == Literal::Element::Float ? sizeof(float) : sizeof(double);
  const size_t entries = sparse.values.size();
  std::string bytes(kHicsrMagic);
  bytes.resize(kValueSizeAt);
  for (const uint64_t field : {value_size, size_t{0}, kIndexSize, size_t{0}, kIndexSize,
                               static_cast<size_t>(sparse.rows), static_cast<size_t>(sparse.cols), entries}) {
    append_bytes(bytes, field);
  }
  append_value(bytes, 1, value_size);
  append_value(bytes, 0, value_size);
  for (const long double value : sparse.values) append_value(bytes, value, value_size);
  for (const Literal::Position position : sparse.positions) append_bytes(bytes, position.col);
  for (uint32_t row = 0, offset = 0; row <= sparse.rows; ++row) {
    while (offset < entries && sparse.positions[offset].row < row) ++offset;
    append_bytes(bytes, offset);
  }
  return bytes;
}

}  // namespace warpfuzz
