#include "cases/literals/cuts.hpp"

#include <algorithm>
#include <iterator>

#include "formats/literals.hpp"

namespace warpfuzz {
namespace {

using Kind = Literal::Kind;

constexpr int64_t kDropped = -1;
/// The number of unlikely groups grows with the square of this.
constexpr size_t kMaxPairedAxes = 16;

bool is_matrix(const Choice& choice) {
  return choice.type == ChoiceType::Literal && literal_of(choice).kind != Kind::Numbers;
}

size_t position_of_matrix(const Choices& choices, size_t matrix) {
  for (size_t position = 0; position < choices.size(); ++position) {
    if (is_matrix(choices[position]) && matrix-- == 0) return position;
  }
  return choices.size();
}

uint32_t& index_on(Measure measure, Literal::Position& position) {
  return measure == Measure::Rows ? position.row : position.col;
}

/// Returns the matrix with its rows or columns moved or dropped. `new_index` must keep the order of those
/// that it does not drop.
template <typename NewIndex>
Literal renumbered(const Literal& matrix, Measure measure, int64_t length, const NewIndex& new_index) {
  Literal result = {matrix.kind, matrix.element, matrix.rows, matrix.cols};
  (measure == Measure::Rows ? result.rows : result.cols) = length;
  for (size_t i = 0; i < matrix.values.size(); ++i) {
    Literal::Position position = position_of(matrix, i);
    const int64_t index = new_index(index_on(measure, position));
    if (index == kDropped) continue;
    index_on(measure, position) = static_cast<uint32_t>(index);
    if (matrix.kind == Kind::Sparse) result.positions.push_back(position);
    result.values.push_back(matrix.values[i]);
  }
  return result;
}

/// Lists the rows or columns that hold a value, ascending and distinct.
std::vector<uint32_t> used_indices(const Literal& sparse, Measure measure) {
  std::vector<uint32_t> used;
  used.reserve(sparse.positions.size());
  for (Literal::Position position : sparse.positions) used.push_back(index_on(measure, position));
  if (measure == Measure::Cols) std::sort(used.begin(), used.end());
  used.erase(std::unique(used.begin(), used.end()), used.end());
  return used;
}

bool has(const std::vector<AxisGroup>& groups, const AxisGroup& group) {
  return std::ranges::find(groups, group) != groups.end();
}

/// A matrix's rows go with the columns of the one before it, as in a product. Failing that, its axes go with
/// the same axes of that one, as in a sum.
std::vector<AxisGroup> likely_groups(const Choices& choices) {
  std::vector<AxisGroup> groups;
  const auto join = [&](Axis earlier, Axis later) {
    if (length_of(choices, {earlier}) != length_of(choices, {later})) return false;
    for (AxisGroup& group : groups) {
      if (group.back() == earlier) group.push_back(later);
    }
    return true;
  };
  for (size_t matrix = 0, count = matrix_count(choices); matrix < count; ++matrix) {
    const Axis rows = {matrix, Measure::Rows};
    const Axis cols = {matrix, Measure::Cols};
    const bool is_product = matrix > 0 && join({matrix - 1, Measure::Cols}, rows);
    for (const Axis axis : {rows, cols}) {
      const bool joined = is_product ? axis == rows : matrix > 0 && join({matrix - 1, axis.measure}, axis);
      if (!joined) groups.push_back({axis});
    }
  }
  return groups;
}

}  // namespace

const Literal* matrix_in(const Choices& choices, size_t matrix) {
  const size_t position = position_of_matrix(choices, matrix);
  return position < choices.size() ? &literal_of(choices[position]) : nullptr;
}

size_t matrix_count(const Choices& choices) {
  return static_cast<size_t>(std::ranges::count_if(choices, is_matrix));
}

void set_matrix(Choices& choices, size_t matrix, Literal data) {
  set_literal(choices.at(position_of_matrix(choices, matrix)), std::move(data));
}

AxisGroups axis_groups(const Choices& choices) {
  AxisGroups groups = {likely_groups(choices)};
  AxisGroup axes;
  for (size_t matrix = 0, count = matrix_count(choices); matrix < count; ++matrix)
    axes.insert(axes.end(), {{matrix, Measure::Rows}, {matrix, Measure::Cols}});
  const auto add = [&](std::vector<AxisGroup>& into, const AxisGroup& group) {
    if (!has(groups.likely, group) && !has(groups.equal, group) && !has(into, group)) into.push_back(group);
  };
  for (const Axis axis : axes) {
    AxisGroup equal;
    std::ranges::copy_if(axes, std::back_inserter(equal), [&](Axis other) {
      return length_of(choices, {other}) == length_of(choices, {axis});
    });
    add(groups.equal, equal);
    add(groups.unlikely, {axis});
    for (const Axis other : equal) {
      if (other.matrix > axis.matrix && axes.size() <= kMaxPairedAxes) add(groups.unlikely, {axis, other});
    }
  }
  return groups;
}

int64_t length_of(const Choices& choices, const AxisGroup& group) {
  const Literal* matrix = matrix_in(choices, group[0].matrix);
  return matrix != nullptr ? measure_of(*matrix, group[0].measure) : 0;
}

int64_t used_end_before(const Choices& choices, const AxisGroup& group, int64_t end) {
  int64_t used_end = 0;
  for (const Axis axis : group) {
    const Literal* matrix = matrix_in(choices, axis.matrix);
    if (matrix == nullptr) continue;
    if (matrix->kind == Kind::Dense && !matrix->values.empty()) return end;
    for (Literal::Position position : matrix->positions) {
      const int64_t index = index_on(axis.measure, position);
      if (index < end) used_end = std::max(used_end, index + 1);
    }
  }
  return used_end;
}

void remove_indices(Choices& choices, const AxisGroup& group, int64_t begin, int64_t end) {
  for (const Axis axis : group) {
    const Literal* matrix = matrix_in(choices, axis.matrix);
    const int64_t length = length_of(choices, {axis});
    const int64_t removed = std::min(end, length) - begin;
    if (removed <= 0) continue;
    set_matrix(choices, axis.matrix, renumbered(*matrix, axis.measure, length - removed, [&](int64_t index) {
                 return index < begin ? index : index < end ? kDropped : index - removed;
               }));
  }
}

void compact(Choices& choices, const AxisGroup& group, bool in_any) {
  std::optional<std::vector<uint32_t>> kept;
  for (const Axis axis : group) {
    const Literal* matrix = matrix_in(choices, axis.matrix);
    if (matrix == nullptr || length_of(choices, {axis}) != length_of(choices, group)) return;
    if (matrix->kind != Kind::Sparse) continue;
    const std::vector<uint32_t> used = used_indices(*matrix, axis.measure);
    std::vector<uint32_t> both;
    if (kept && in_any) std::ranges::set_intersection(*kept, used, std::back_inserter(both));
    if (kept && !in_any) std::ranges::set_union(*kept, used, std::back_inserter(both));
    kept = kept ? both : used;
  }
  if (!kept || std::ssize(*kept) == length_of(choices, group)) return;
  const auto new_index = [&](uint32_t index) {
    const auto found = std::ranges::lower_bound(*kept, index);
    return found != kept->end() && *found == index ? found - kept->begin() : kDropped;
  };
  for (const Axis axis : group) {
    set_matrix(choices, axis.matrix,
               renumbered(*matrix_in(choices, axis.matrix), axis.measure, std::ssize(*kept), new_index));
  }
}

void remove_entries(Choices& choices, size_t matrix, size_t begin, size_t end) {
  const Literal* sparse = matrix_in(choices, matrix);
  if (sparse == nullptr || sparse->kind != Kind::Sparse) return;
  Literal rest = {sparse->kind, sparse->element, sparse->rows, sparse->cols};
  for (size_t i = 0; i < sparse->values.size(); ++i) {
    if (i >= begin && i < end) continue;
    rest.positions.push_back(sparse->positions[i]);
    rest.values.push_back(sparse->values[i]);
  }
  set_matrix(choices, matrix, std::move(rest));
}

}  // namespace warpfuzz
