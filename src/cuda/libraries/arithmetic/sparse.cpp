#include "cuda/libraries/arithmetic/sparse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>

namespace warpfuzz::libraries {
namespace {

using Indices = std::vector<int64_t>;

device::Operand index_array(const SparseMatrix& matrix, std::string name, const void* array, int64_t first,
                            int64_t count) {
  const auto rows = static_cast<uint64_t>(count);
  return {std::move(name),
          reinterpret_cast<DeviceAddress>(array) + first * matrix.index_bytes,
          matrix.index_bytes,
          rows,
          1,
          rows};
}

/// They come counted from 0, and each must then lie below `end`.
Indices load_indices(RoutineMemory& memory, const SparseMatrix& matrix, const device::Operand& array,
                     int64_t end) {
  const std::vector<std::byte> bytes = memory.read(array);
  const int base = matrix.index_base;
  Indices indices(array.rows);
  for (size_t i = 0; i < indices.size(); ++i) {
    int32_t narrow = 0;
    std::memcpy(&narrow, &bytes[i * matrix.index_bytes], sizeof narrow);
    int64_t index = narrow;
    if (matrix.index_bytes == sizeof index) std::memcpy(&index, &bytes[i * sizeof index], sizeof index);
    if (index < base || index - base >= end) {
      memory.reject(fmt::format("finds {} among {}, which must lie between {} and {}", index, array.name,
                                base, end - 1 + base));
    }
    indices[i] = index - base;
  }
  return indices;
}

void store_indices(RoutineMemory& memory, const SparseMatrix& matrix, std::string name, const void* array,
                   const Indices& indices) {
  std::vector<std::byte> bytes(indices.size() * matrix.index_bytes);
  for (size_t i = 0; i < indices.size(); ++i) {
    // CUDA's hosts are little-endian.
    const int64_t index = indices[i] + matrix.index_base;
    std::memcpy(&bytes[i * matrix.index_bytes], &index, matrix.index_bytes);
  }
  memory.write(index_array(matrix, std::move(name), array, 0, std::ssize(indices)), bytes);
}

/// The entries come in the order in which they are stored.
std::vector<Entry> load_entries(RoutineMemory& memory, const SparseMatrix& matrix, std::string_view name) {
  const bool by_columns = matrix.format == SparseFormat::Csc;
  const int64_t lines = by_columns ? matrix.columns : matrix.rows;
  const auto part = [&](std::string_view what) { return fmt::format("the {} of {}", what, name); };
  if (matrix.entries == 0) return {};
  Indices outer;
  int64_t first = 0;
  if (matrix.format == SparseFormat::Coo) {
    outer = load_indices(memory, matrix,
                         index_array(matrix, part("row indices"), matrix.outer, 0, matrix.entries), lines);
  } else {
    const Indices offsets = load_indices(
        memory, matrix, index_array(matrix, part("offsets"), matrix.outer, 0, lines + 1), matrix.entries + 1);
    if (!std::ranges::is_sorted(offsets))
      memory.reject(fmt::format("finds that {} decrease", part("offsets")));
    first = offsets.front();
    for (int64_t line = 0; line < lines; ++line) outer.resize(offsets[line + 1] - first, line);
  }
  const Indices inner = load_indices(memory, matrix,
                                     index_array(matrix, part(by_columns ? "row indices" : "column indices"),
                                                 matrix.inner, first, std::ssize(outer)),
                                     by_columns ? matrix.rows : matrix.columns);
  const Values values = Matrix::vector(part("values"), matrix.values, matrix.type, matrix.entries)
                            .some_rows(first, outer.size())
                            .load(memory);
  std::vector<Entry> entries(outer.size());
  for (size_t i = 0; i < entries.size(); ++i)
    entries[i] = {by_columns ? inner[i] : outer[i], by_columns ? outer[i] : inner[i], values.at(i)};
  return entries;
}

/// The other rows are zero.
Values load_named_rows(RoutineMemory& memory, const Matrix& matrix, std::span<const Entry> entries) {
  std::vector<char> is_named(matrix.rows() + 1);
  for (const Entry& entry : entries) is_named[entry.column] = 1;
  Values values(matrix.rows(), matrix.columns(), is_complex(matrix.type));
  for (size_t first = 0, end = 0; first < matrix.rows(); first = ++end) {
    while (is_named[end] != 0) ++end;
    if (end == first) continue;
    const Values run = matrix.some_rows(first, end - first).load(memory);
    for (size_t i = 0; i < run.size(); ++i)
      values.set(first + i % run.rows() + i / run.rows() * values.rows(), run.at(i));
  }
  return values;
}

}  // namespace

void SparseProduct::operator()(RoutineMemory& memory) const {
  std::vector<Entry> entries;
  if (alpha.on_device || alpha.value != 0.0) entries = load_entries(memory, a, "A");
  for (Entry& entry : entries) {
    if (of_a != Transposition::None) std::swap(entry.row, entry.column);
    if (of_a == Transposition::ConjugateTranspose) entry.value = std::conj(entry.value);
  }
  const Values right = load_named_rows(memory, b, entries);
  Values result = c.zeros(memory);
  for (size_t column = 0; column < result.columns(); ++column) {
    for (const Entry& entry : entries) {
      const size_t at = entry.row + column * result.rows();
      result.set(at, result.at(at) + times(entry.value, right.at(entry.column + column * right.rows())));
    }
  }
  result.scale(alpha.load(memory));
  if (const Number factor = beta.load(memory); factor != 0.0) result.add(factor, c.load(memory));
  c.store(memory, std::move(result));
}

std::vector<Entry> multiply_sparse(RoutineMemory& memory, const SparseMatrix& a, const SparseMatrix& b) {
  const std::vector<Entry> left = load_entries(memory, a, "A");
  const std::vector<Entry> right = load_entries(memory, b, "B");
  std::vector<Entry> product;
  std::map<int64_t, Number> row;
  for (size_t i = 0; i < left.size(); ++i) {
    for (const Entry& entry : std::ranges::equal_range(right, left[i].column, {}, &Entry::row))
      row[entry.column] += times(left[i].value, entry.value);
    if (i + 1 < left.size() && left[i + 1].row == left[i].row) continue;
    for (const auto& [column, value] : row) product.push_back({left[i].row, column, value});
    row.clear();
  }
  return product;
}

void store_sparse(RoutineMemory& memory, const SparseMatrix& c, std::span<const Entry> entries,
                  Number factor) {
  Indices offsets(c.rows + 1);
  Indices columns(entries.size());
  Values values(entries.size(), 1, is_complex(c.type));
  for (size_t i = 0; i < entries.size(); ++i) {
    ++offsets.at(entries[i].row + 1);
    columns[i] = entries[i].column;
    values.set(i, times(factor, entries[i].value));
  }
  for (int64_t row = 0; row < c.rows; ++row) offsets[row + 1] += offsets[row];
  store_indices(memory, c, "the offsets of C", c.outer, offsets);
  store_indices(memory, c, "the column indices of C", c.inner, columns);
  Matrix::vector("the values of C", c.values, c.type, std::ssize(entries)).store(memory, std::move(values));
}

}  // namespace warpfuzz::libraries
