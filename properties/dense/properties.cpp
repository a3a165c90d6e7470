#include <algorithm>
#include <cstddef>
#include <string>

#include "dense/planted.hpp"
#include "properties/dense/generators.hpp"
#include "properties/shared.hpp"

namespace properties {
namespace {

namespace oracle = warpfuzz::oracles::dense;
using warpfuzz::Case;
using warpfuzz::DeviceBuffer;
using warpfuzz::DeviceMatrix;
using warpfuzz::MatrixShape;
using warpfuzz::require_cuda;

/// Of a vector, none of which can repeat.
constexpr int64_t kMaxLargeLength = int64_t{1} << 24;
constexpr int64_t kMaxLargeGroupSize = 16;

template <class T>
std::vector<T> repeated(const std::vector<T>& values, size_t count) {
  std::vector<T> all(count);
  for (size_t i = 0; i < count; ++i) all[i] = values[i % values.size()];
  return all;
}

/// The results of a large input repeat as it does, and `allowed` has them once.
template <class T>
void expect_results(Case& c, const std::string& label,
                    const std::vector<warpfuzz::oracles::Enclosure>& allowed,
                    const warpfuzz::Output<T>& actual, warpfuzz::Place place = warpfuzz::Place::here()) {
  if (c.large_bytes() == 0) {
    expect_within(c, label, allowed, actual, place);
    return;
  }
  for (size_t i = 0; i < actual.size(); ++i) {
    const warpfuzz::oracles::Enclosure& bound = allowed.at(i % allowed.size());
    if (bound.contains(actual[i])) continue;
    warpfuzz::note_wrong_element(c, &actual[i], sizeof(T));
    return c.fail(label, label + " differs at element " + std::to_string(i), bound.text(),
                  warpfuzz::to_text(actual[i]), place);
  }
}

template <class T, decltype(dense::add_row_sum<T>) Launch>
void add_row_sum(Case& c) {
  const Input<T> in(c, Repeat::Columns);
  const size_t cols = in.tile.cols;
  const T alpha = c.boolean("scaled") ? c.real<T>("alpha") : 1;
  const T beta = c.real<T>("beta");
  const std::vector<T> old = warpfuzz::draw_floats<T>(c, "out", cols);
  const DeviceBuffer<T> out(c, "out", repeated(old, in.shape.cols));
  const DeviceBuffer<std::byte> workspace(c, "workspace",
                                          dense::add_row_sum_workspace_bytes<T>(in.for_kernel().cols));
  require_cuda(c, Launch(alpha, in.for_kernel(), beta, out.data(), workspace.data(), nullptr), "add_row_sum");
  expect_results(c, "sum of rows", oracle::add_row_sum(alpha, in.for_oracle(), beta, {1, cols, old}),
                 out.download());
}

template <class T>
void reduce_rows(Case& c) {
  const Reduction<T> reduction = draw_reduction<T>(c);
  const Input<T> in(c, Repeat::Rows);
  const DeviceBuffer<T> out(c, "out", in.shape.rows);
  require_cuda(c, dense::reduce_rows(reduction.for_kernel, in.for_kernel(), out.data(), nullptr),
               "reduce_rows");
  expect_results(c, "row results", oracle::reduce_rows(reduction.for_oracle, in.for_oracle()),
                 out.download());
}

template <class T>
void reduce_columns(Case& c) {
  const Reduction<T> reduction = draw_reduction<T>(c);
  const Input<T> in(c, Repeat::Columns);
  const DeviceBuffer<T> out(c, "out", in.shape.cols);
  require_cuda(c, dense::reduce_columns(reduction.for_kernel, in.for_kernel(), out.data(), nullptr),
               "reduce_columns");
  expect_results(c, "column results", oracle::reduce_columns(reduction.for_oracle, in.for_oracle()),
                 out.download());
}

/// A vector with an increment is a matrix of one column.
template <class T>
MatrixShape draw_vector_shape(Case& c) {
  if (const int64_t room = large_elements<T>(c)) {
    const int64_t length = c.integer("size", 1, std::min(room, kMaxLargeLength));
    return {length, 1, c.integer("increment", 1, std::min<int64_t>(room / length, INT32_MAX))};
  }
  const warpfuzz::MatrixLimits limits = draw_limits(c);
  const int64_t length = warpfuzz::draw_dimension(c, "size", 0, 2 * limits.max_elements);
  return warpfuzz::draw_stride(c, "in", length, 1, limits);
}

template <class T>
void reduce_vector(Case& c) {
  const Reduction<T> reduction = draw_reduction<T>(c);
  const Input<T> in(c, draw_vector_shape<T>(c), Repeat::Nothing);
  const auto [data, size, one, increment] = in.for_kernel();
  const DeviceBuffer<T> out(c, "out", 1);
  const DeviceBuffer<std::byte> workspace(c, "workspace", dense::reduce_vector_workspace_bytes<T>(size));
  require_cuda(c,
               dense::reduce_vector(reduction.for_kernel, data, size, increment, out.data(), workspace.data(),
                                    nullptr),
               "reduce_vector");
  expect_results(c, "vector result", oracle::reduce_columns(reduction.for_oracle, in.for_oracle()),
                 out.download());
}

struct Grouping {
  MatrixShape in;
  MatrixShape out;
  int64_t group_size;
};

Grouping draw_grouping(Case& c, const warpfuzz::MatrixLimits& limits) {
  if (warpfuzz::has_literals(c)) {
    // A user's matrix comes first, and the groups must divide its rows.
    const MatrixShape in = warpfuzz::draw_matrix_shape(c, "in", limits);
    int64_t size = c.integer("greatest group size", 1, std::max<int64_t>(in.cols, 1));
    while (in.cols % size != 0) --size;
    return {in, warpfuzz::draw_stride(c, "out", in.rows, in.cols / size, limits), size};
  }
  const MatrixShape out = warpfuzz::draw_matrix_shape(c, "out", limits);
  const int64_t room = limits.max_elements / std::max({out.rows * out.cols, out.cols, int64_t{1}});
  const int64_t size = warpfuzz::draw_dimension(c, "group size", 0, 2 * room);
  return {warpfuzz::draw_stride(c, "in", out.rows, out.cols * size, limits), out, size};
}

Grouping draw_large_grouping(Case& c, int64_t room) {
  const MatrixShape out = draw_large_shape(c, "out", room / (kMaxLargeGroupSize + 1), Repeat::Rows);
  const int64_t size = c.integer("group size", 1, kMaxLargeGroupSize);
  return {{out.rows, out.cols * size, out.stride * size}, out, size};
}

template <class T>
void reduce_groups(Case& c) {
  const Reduction<T> reduction = draw_reduction<T>(c);
  const int64_t room = large_elements<T>(c);
  const auto [shape, groups, group_size] =
      room != 0 ? draw_large_grouping(c, room) : draw_grouping(c, draw_limits(c));
  const Input<T> in(c, shape, Repeat::Rows);
  const DeviceMatrix<T> out(c, "out", groups);
  require_cuda(
      c, dense::reduce_groups(reduction.for_kernel, in.for_kernel(), view_of(out.data(), groups), nullptr),
      "reduce_groups");
  expect_results(
      c, "group results",
      oracle::reduce_rows(reduction.for_oracle, in.for_oracle(in.tile.rows * groups.cols, group_size)),
      out.download());
}

template <class T>
void softmax(Case& c) {
  // Every element is compared on the host, so a large case takes only part of its room.
  const int64_t room = large_elements<T>(c, 16);
  const warpfuzz::MatrixLimits limits =
      room != 0 ? warpfuzz::MatrixLimits{.max_extent = room} : draw_limits(c);
  const Input<T> in(c,
                    room != 0 ? draw_large_shape(c, "in", room, Repeat::Rows)
                              : warpfuzz::draw_matrix_shape(c, "in", limits),
                    Repeat::Rows);
  const DeviceMatrix<T> apart(c, "out",
                              warpfuzz::draw_stride(c, "out", in.shape.rows, in.shape.cols, limits));
  const DeviceMatrix<T>& out = c.boolean("in place", 0.25) ? in.device : apart;
  require_cuda(c, dense::softmax(in.for_kernel(), view_of(out.data(), out.shape()), nullptr), "softmax");
  expect_results(c, "softmax", oracle::softmax(in.for_oracle()), out.download());
}

template <class T>
void arg_max(Case& c) {
  const Input<T> in(c, Repeat::Rows);
  const DeviceBuffer<int> out(c, "out", in.shape.rows);
  require_cuda(c, dense::arg_max(in.for_kernel(), out.data(), nullptr), "arg_max");
  warpfuzz::expect_equal(c, "column of the maximum",
                         repeated(oracle::arg_max(in.for_oracle()), in.shape.rows), out.download());
}

void add_target(const std::string& name, void (*in_float)(Case&), void (*in_double)(Case&)) {
  warpfuzz::register_property({"dense." + name, in_either_type(in_float, in_double)});
}

WARPFUZZ_REGISTER {
  add_target("add_row_sum", add_row_sum<float, dense::add_row_sum>, add_row_sum<double, dense::add_row_sum>);
  add_target("reduce_rows", reduce_rows<float>, reduce_rows<double>);
  add_target("reduce_columns", reduce_columns<float>, reduce_columns<double>);
  add_target("reduce_vector", reduce_vector<float>, reduce_vector<double>);
  add_target("reduce_groups", reduce_groups<float>, reduce_groups<double>);
  add_target("softmax", softmax<float>, softmax<double>);
  add_target("arg_max", arg_max<float>, arg_max<double>);

  add_target("add_row_sum+index32", add_row_sum<float, dense::index32::add_row_sum>,
             add_row_sum<double, dense::index32::add_row_sum>);
  add_target("add_row_sum+tail-read", add_row_sum<float, dense::tail_read::add_row_sum>,
             add_row_sum<double, dense::tail_read::add_row_sum>);
}

}  // namespace
}  // namespace properties
