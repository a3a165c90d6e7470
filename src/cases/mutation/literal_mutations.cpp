#include "cases/mutation/literal_mutations.hpp"

#include <algorithm>

#include "cases/floats.hpp"
#include "cases/literals/cuts.hpp"
#include "formats/literals.hpp"

namespace warpfuzz {
namespace {

using Kind = Literal::Kind;

void vary_number(std::vector<uint32_t>& number, Rng& rng) {
  number.resize(std::max<size_t>(number.size(), 1));
  uint32_t& word = number[rng.below(number.size())];
  switch (rng.below(4)) {
    case 0: word ^= uint32_t{1} << rng.below(32); break;
    case 1: word = rng.chance(0.5) ? 0 : UINT32_MAX; break;
    case 2: word = static_cast<uint32_t>(rng.next()); break;
    default: number[0] += rng.chance(0.5) ? 1 : UINT32_MAX;
  }
  trim_number(number);
}

long double fresh_value(const Literal& matrix, Rng& rng) {
  if (!matrix.values.empty() && rng.chance(0.4)) {
    const long double other = matrix.values[rng.below(matrix.values.size())];
    return rng.chance(0.5) ? other : -other;
  }
  if (matrix.element == Literal::Element::Integer) return rng.between(-8, 8);
  const FloatDomain domain({}, false);
  return domain.admit(domain.sample(rng));
}

void add_entry(Literal& sparse, Rng& rng) {
  const long double value = fresh_value(sparse, rng);
  const Literal::Position position = {static_cast<uint32_t>(rng.below(sparse.rows)),
                                      static_cast<uint32_t>(rng.below(sparse.cols))};
  const auto is_before = [&](Literal::Position other) {
    return std::pair(other.row, other.col) < std::pair(position.row, position.col);
  };
  const auto place = std::ranges::partition_point(sparse.positions, is_before);
  if (place != sparse.positions.end() && place->row == position.row && place->col == position.col) return;
  sparse.values.insert(sparse.values.begin() + (place - sparse.positions.begin()), value);
  sparse.positions.insert(place, position);
}

/// Returns the beginning and the end of a random run, which is mostly short.
std::pair<int64_t, int64_t> random_run(int64_t length, Rng& rng) {
  const int64_t begin = rng.between(0, std::max<int64_t>(length - 1, 0));
  return {begin, begin + 1 + (rng.between(0, length - begin) >> rng.below(6))};
}

void cut_at_random(Choices& choices, Rng& rng) {
  const std::vector<AxisGroup> groups = axis_groups(choices).likely;
  const AxisGroup& group = groups[rng.below(groups.size())];
  if (rng.chance(0.5)) {
    const auto [begin, end] = random_run(length_of(choices, group), rng);
    return remove_indices(choices, group, begin, end);
  }
  const auto [begin, end] = random_run(std::ssize(matrix_in(choices, group[0].matrix)->values), rng);
  remove_entries(choices, group[0].matrix, begin, end);
}

void compact_all(Choices& choices) {
  for (const AxisGroup& group : axis_groups(choices).likely) compact(choices, group, true);
}

void crop_sparse(Choices& choices, size_t matrix, int64_t kept, Rng& rng) {
  const int64_t begin = rng.between(0, std::ssize(matrix_in(choices, matrix)->values) - kept);
  remove_entries(choices, matrix, begin + kept, SIZE_MAX);
  remove_entries(choices, matrix, 0, begin);
  compact_all(choices);
}

void crop_dense(Choices& choices, size_t matrix, int64_t kept, Rng& rng) {
  for (const Measure measure : {Measure::Rows, Measure::Cols}) {
    const std::vector<AxisGroup> groups = axis_groups(choices).likely;
    const AxisGroup& group = *std::ranges::find_if(
        groups, [&](const AxisGroup& other) { return std::ranges::count(other, Axis{matrix, measure}) > 0; });
    const Literal& data = *matrix_in(choices, matrix);
    const int64_t length = measure_of(data, measure);
    const int64_t room =
        measure == Measure::Rows ? std::max(rng.between(1, 64), kept / data.cols) : kept / data.rows;
    const int64_t wanted = std::clamp<int64_t>(room, 1, length);
    const int64_t begin = rng.between(0, length - wanted);
    remove_indices(choices, group, begin + wanted, length);
    remove_indices(choices, group, 0, begin);
  }
}

}  // namespace

void vary_literal(Choices& choices, size_t position, Rng& rng) {
  if (literal_of(choices[position]).kind != Kind::Numbers && rng.chance(0.5))
    return cut_at_random(choices, rng);
  Literal data = literal_of(choices[position]);
  for (std::vector<uint32_t>& number : data.numbers) vary_number(number, rng);
  if (data.kind == Kind::Sparse && data.rows > 0 && data.cols > 0 && rng.chance(0.5)) {
    do add_entry(data, rng);
    while (rng.chance(0.7));
  } else if (!data.values.empty()) {
    data.values[rng.below(data.values.size())] = fresh_value(data, rng);
  }
  set_literal(choices[position], std::move(data));
}

void crop_literals(Choices& choices, Rng& rng) {
  const int64_t kept = int64_t{64} << rng.below(6);
  for (size_t matrix = 0, count = matrix_count(choices); matrix < count; ++matrix) {
    const Literal& data = *matrix_in(choices, matrix);
    if (std::ssize(data.values) <= kept) continue;
    (data.kind == Kind::Sparse ? crop_sparse : crop_dense)(choices, matrix, kept, rng);
  }
}

}  // namespace warpfuzz
