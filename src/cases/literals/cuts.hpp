#pragma once

#include <cstdint>
#include <vector>

#include "cases/literals/held_literal.hpp"

/// These functions make a case's literal matrices smaller, for shrinking and mutation. Each takes time in
/// proportion to the stored values, whatever the shape. A matrix is named by its index among the case's
/// matrices, which other edits seldom change. Cutting a matrix that does not exist does nothing.
namespace warpfuzz {

struct Axis {
  size_t matrix;
  Measure measure;  ///< It is `Rows` or `Cols`.

  bool operator==(const Axis&) const = default;
};

/// Axes of equal length that are cut together, so that the matrices still fit each other.
using AxisGroup = std::vector<Axis>;

struct AxisGroups {
  /// Every axis is in one of these groups: with the axis that it most likely shares, such as the inner one of
  /// a product, or else alone.
  std::vector<AxisGroup> likely;
  /// Each of these has all the axes of one length, unless that is a likely group. They keep a square square.
  std::vector<AxisGroup> equal;
  /// These are the other pairs and single axes, in case the likely groups are wrong.
  std::vector<AxisGroup> unlikely;
};

/// Returns the case's matrix of that index, or null if it has too few.
const Literal* matrix_in(const Choices& choices, size_t matrix);
size_t matrix_count(const Choices& choices);
void set_matrix(Choices& choices, size_t matrix, Literal data);

AxisGroups axis_groups(const Choices& choices);
int64_t length_of(const Choices& choices, const AxisGroup& group);
/// Returns one more than the last row or column below `end` that holds a value, or zero if none does.
int64_t used_end_before(const Choices& choices, const AxisGroup& group, int64_t end);

/// Drops the rows or columns in [begin, end), and moves the later ones up.
void remove_indices(Choices& choices, const AxisGroup& group, int64_t begin, int64_t end);
/// Drops the rows or columns that are empty in all of the group's sparse matrices. With `in_any` it drops
/// those that are empty in any, since whatever meets an empty row in a product adds nothing to it.
void compact(Choices& choices, const AxisGroup& group, bool in_any);
/// Drops a run of a sparse matrix's entries, and keeps its shape.
void remove_entries(Choices& choices, size_t matrix, size_t begin, size_t end);

}  // namespace warpfuzz
