#pragma once

#include <cstdint>
#include <vector>

#include "cases/literals/held_literal.hpp"

/// Ways to make a case's literal matrices smaller, for shrinking and mutation. Each takes time in proportion
/// to the values that it passes over, whatever the shape. A matrix is named by its place among the case's
/// matrices, which other edits seldom change; a cut of one that is not there does nothing.
namespace warpfuzz {

struct Axis {
  size_t matrix;
  Measure measure;  ///< Rows or columns.

  bool operator==(const Axis&) const = default;
};

/// Axes of one length, which are cut alike.
using AxisGroup = std::vector<Axis>;

struct AxisGroups {
  /// Each axis once: with the axis that it most likely shares, such as the inner one of a product, or alone.
  std::vector<AxisGroup> likely;
  /// All the axes of one length, where that is not a likely group: a square matrix stays square.
  std::vector<AxisGroup> equal;
  /// The other pairs and single axes, for when that guess was wrong.
  std::vector<AxisGroup> unlikely;
};

/// Null if there are not that many.
const Literal* matrix_in(const Choices& choices, size_t matrix);
size_t matrix_count(const Choices& choices);
void set_matrix(Choices& choices, size_t matrix, Literal data);

AxisGroups axis_groups(const Choices& choices);
int64_t length_of(const Choices& choices, const AxisGroup& group);
/// One more than the greatest index below `end` that holds a value, or zero.
int64_t used_end_before(const Choices& choices, const AxisGroup& group, int64_t end);

/// Drops the rows or columns in [begin, end), and moves the later ones up.
void remove_indices(Choices& choices, const AxisGroup& group, int64_t begin, int64_t end);
/// Drops those that are empty in all the group's sparse matrices or, if `in_any`, in one of them: what meets
/// an empty row in a product adds nothing to it.
void compact(Choices& choices, const AxisGroup& group, bool in_any);
/// Drops a run of a sparse matrix's entries, and keeps its shape.
void remove_entries(Choices& choices, size_t matrix, size_t begin, size_t end);

}  // namespace warpfuzz
