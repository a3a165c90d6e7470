#include "formats/literals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "formats/binary.hpp"

namespace warpfuzz {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "literals hold 64-bit integers as long double");

using Kind = Literal::Kind;
using Element = Literal::Element;

uint64_t key_of(Literal::Position position) { return uint64_t{position.row} << 32 | position.col; }

bool is_normal(const std::vector<Literal::Position>& positions) {
  return std::ranges::adjacent_find(positions, std::greater_equal{}, key_of) == positions.end();
}

bool decode_numbers(ByteReader& reader, uint64_t count, Literal& data) {
  for (uint64_t i = 0; i < count; ++i) {
    const auto words = reader.read<uint32_t>();
    if (reader.failed() || words > reader.left() / sizeof(uint32_t)) return false;
    std::vector<uint32_t>& number = data.numbers.emplace_back(words);
    for (uint32_t& word : number) word = reader.read<uint32_t>();
    if (!number.empty() && number.back() == 0) return false;
  }
  return true;
}

bool decode_matrix(ByteReader& reader, uint64_t count, Literal& data) {
  const bool is_sparse = data.kind == Kind::Sparse;
  if (count > reader.left() / sizeof(double)) return false;
  if (!is_sparse && count != static_cast<uint64_t>(data.rows * data.cols)) return false;
  data.values.resize(count);
  for (long double& value : data.values) {
    value = reader.read<double>();
    if (data.element != Element::Integer) continue;
    value += reader.read<int32_t>();
    if (!std::isfinite(value) || value != std::trunc(value)) return false;
  }
  data.positions.resize(is_sparse ? count : 0);
  for (Literal::Position& position : data.positions) {
    position = reader.read<Literal::Position>();
    if (position.row >= data.rows || position.col >= data.cols) return false;
  }
  return is_normal(data.positions);
}

}  // namespace

std::string too_many_values(uint64_t count) {
  return fmt::format("{} values are over the limit of {} for one input", count, kMaxInputValues);
}

bool operator==(const Literal& a, const Literal& b) { return encode_literal(a) == encode_literal(b); }

void normalise_entries(Literal& sparse) {
  if (is_normal(sparse.positions)) return;
  // The index keeps duplicates in the order of the file, which decides how their sum rounds.
  std::vector<std::pair<uint64_t, size_t>> order(sparse.positions.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = {key_of(sparse.positions[i]), i};
  std::sort(order.begin(), order.end());
  Literal sorted = {sparse.kind, sparse.element, sparse.rows, sparse.cols};
  for (const auto& [key, index] : order) {
    if (sorted.positions.empty() || key_of(sorted.positions.back()) != key) {
      sorted.positions.push_back(sparse.positions[index]);
      sorted.values.push_back(sparse.values[index]);
      continue;
    }
    long double& sum = sorted.values.back();
    sum += sparse.values[index];
    if (sparse.element == Element::Double) sum = static_cast<double>(sum);
    if (sparse.element == Element::Float) sum = static_cast<float>(sum);
  }
  sparse = std::move(sorted);
}

bool has_too_wide_sum(const Literal& matrix) {
  return matrix.element == Element::Integer &&
         std::ranges::any_of(matrix.values, [](long double sum) { return std::abs(sum) >= 0x1p64L; });
}

void trim_number(std::vector<uint32_t>& number) { number.resize((bit_length_of(number) + 31) / 32); }

size_t bit_length_of(const std::vector<uint32_t>& number) {
  size_t words = number.size();
  while (words > 0 && number[words - 1] == 0) --words;
  return words == 0 ? 0 : 32 * (words - 1) + std::bit_width(number[words - 1]);
}

Literal to_sparse(const Literal& dense) {
  Literal sparse = {Kind::Sparse, dense.element, dense.rows, dense.cols};
  for (size_t i = 0; i < dense.values.size(); ++i) {
    if (dense.values[i] == 0) continue;
    sparse.positions.push_back(position_of(dense, i));
    sparse.values.push_back(dense.values[i]);
  }
  return sparse;
}

Literal to_dense(const Literal& sparse) {
  Literal dense = {Kind::Dense, sparse.element, sparse.rows, sparse.cols};
  dense.values.resize(static_cast<size_t>(sparse.rows * sparse.cols));
  for (size_t i = 0; i < sparse.values.size(); ++i) {
    const auto [row, col] = sparse.positions[i];
    dense.values[static_cast<size_t>(row * sparse.cols + col)] = sparse.values[i];
  }
  return dense;
}

std::string summary_of(const Literal& data) {
  if (data.kind == Kind::Numbers)
    return fmt::format("{} number{}", data.numbers.size(), data.numbers.size() == 1 ? "" : "s");
  if (data.kind == Kind::Sparse) {
    return fmt::format("a sparse {} x {} matrix with {} entr{}", data.rows, data.cols, data.values.size(),
                       data.values.size() == 1 ? "y" : "ies");
  }
  if (data.cols == 1) return fmt::format("a vector of {} value{}", data.rows, data.rows == 1 ? "" : "s");
  return fmt::format("a dense {} x {} matrix", data.rows, data.cols);
}

std::string value_text(const Literal& matrix, long double value) {
  return matrix.element == Element::Integer ? fmt::format("{:.0f}", value + 0)
                                            : fmt::format("{}", static_cast<double>(value));
}

std::string encode_literal(const Literal& data) {
  std::string bytes;
  bytes.reserve(32 + sizeof(double) * (data.values.size() + data.positions.size()));
  append_bytes(bytes, data.kind);
  append_bytes(bytes, data.element);
  append_bytes(bytes, static_cast<int32_t>(data.rows));
  append_bytes(bytes, static_cast<int32_t>(data.cols));
  append_bytes(bytes, static_cast<uint64_t>(data.values.size() + data.numbers.size()));
  for (const long double value : data.values) {
    const auto nearest = static_cast<double>(value);
    append_bytes(bytes, nearest);
    if (data.element == Element::Integer) append_bytes(bytes, static_cast<int32_t>(value - nearest));
  }
  for (const Literal::Position position : data.positions) append_bytes(bytes, position);
  for (const std::vector<uint32_t>& number : data.numbers) {
    append_bytes(bytes, static_cast<uint32_t>(number.size()));
    for (const uint32_t word : number) append_bytes(bytes, word);
  }
  return bytes;
}

std::optional<Literal> decode_literal(std::string_view bytes) {
  ByteReader reader(bytes);
  Literal data = {reader.read<Kind>(), reader.read<Element>(), reader.read<int32_t>(),
                  reader.read<int32_t>()};
  const auto count = reader.read<uint64_t>();
  if (data.kind > Kind::Numbers || data.element > Element::Integer || data.rows < 0 || data.cols < 0)
    return std::nullopt;
  const bool valid =
      data.kind == Kind::Numbers ? decode_numbers(reader, count, data) : decode_matrix(reader, count, data);
  if (!valid || reader.failed() || reader.left() > 0) return std::nullopt;
  return data;
}

}  // namespace warpfuzz
