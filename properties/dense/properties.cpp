#include <algorithm>
#include <cstddef>
#include <string>

#include "dense/planted.hpp"
#include "properties/dense/generators.hpp"

namespace properties {
namespace {

namespace oracle = warpfuzz::oracles::dense;
using warpfuzz::Case;
using warpfuzz::DeviceBuffer;
using warpfuzz::DeviceMatrix;
using warpfuzz::expect_within;
using warpfuzz::MatrixShape;
using warpfuzz::require_cuda;

template <class T, decltype(dense::add_row_sum<T>) Launch>
void add_row_sum(Case& c) {
  const Input<T> in(c);
  const size_t cols = in.shape.cols;
  const T alpha = c.boolean("scaled") ? c.real<T>("alpha") : 1;
  const T beta = c.real<T>("beta");
  const std::vector<T> old = warpfuzz::draw_floats<T>(c, "out", cols);
  const DeviceBuffer<T> out(c, "out", old);
  const DeviceBuffer<std::byte> workspace(c, "workspace",
                                          dense::add_row_sum_workspace_bytes<T>(in.for_kernel().cols));
  require_cuda(c, Launch(alpha, in.for_kernel(), beta, out.data(), workspace.data(), nullptr), "add_row_sum");
  expect_within(c, "sum of rows", oracle::add_row_sum(alpha, in.for_oracle(), beta, {1, cols, old}),
                out.download());
}

template <class T>
void reduce_rows(Case& c) {
  const Reduction<T> reduction = draw_reduction<T>(c);
  const Input<T> in(c);
  const DeviceBuffer<T> out(c, "out", in.shape.rows);
  require_cuda(c, dense::reduce_rows(reduction.for_kernel, in.for_kernel(), out.data(), nullptr),
               "reduce_rows");
  expect_within(c, "row results", oracle::reduce_rows(reduction.for_oracle, in.for_oracle()), out.download());
}

template <class T>
void reduce_columns(Case& c) {
  const Reduction<T> reduction = draw_reduction<T>(c);
  const Input<T> in(c);
  const DeviceBuffer<T> out(c, "out", in.shape.cols);
  require_cuda(c, dense::reduce_columns(reduction.for_kernel, in.for_kernel(), out.data(), nullptr),
               "reduce_columns");
  expect_within(c, "column results", oracle::reduce_columns(reduction.for_oracle, in.for_oracle()),
                out.download());
}

/// A vector with an increment is a matrix of one column.
template <class T>
void reduce_vector(Case& c) {
  const Reduction<T> reduction = draw_reduction<T>(c);
  const warpfuzz::MatrixLimits limits = draw_limits(c);
  const int64_t length = warpfuzz::draw_dimension(c, "size", 0, 2 * limits.max_elements);
  const Input<T> in(c, warpfuzz::draw_stride(c, "in", length, 1, limits));
  const auto [data, size, one, increment] = in.for_kernel();
  const DeviceBuffer<T> out(c, "out", 1);
  const DeviceBuffer<std::byte> workspace(c, "workspace", dense::reduce_vector_workspace_bytes<T>(size));
  require_cuda(c,
               dense::reduce_vector(reduction.for_kernel, data, size, increment, out.data(), workspace.data(),
                                    nullptr),
               "reduce_vector");
  expect_within(c, "vector result", oracle::reduce_columns(reduction.for_oracle, in.for_oracle()),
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

template <class T>
void reduce_groups(Case& c) {
  const Reduction<T> reduction = draw_reduction<T>(c);
  const auto [shape, groups, group_size] = draw_grouping(c, draw_limits(c));
  const Input<T> in(c, shape);
  const DeviceMatrix<T> out(c, "out", groups);
  require_cuda(
      c, dense::reduce_groups(reduction.for_kernel, in.for_kernel(), view_of(out.data(), groups), nullptr),
      "reduce_groups");
  expect_within(c, "group results",
                oracle::reduce_rows(reduction.for_oracle, in.for_oracle(groups.size(), group_size)),
                out.download());
}

template <class T>
void softmax(Case& c) {
  const warpfuzz::MatrixLimits limits = draw_limits(c);
  const Input<T> in(c, warpfuzz::draw_matrix_shape(c, "in", limits));
  const DeviceMatrix<T> apart(c, "out",
                              warpfuzz::draw_stride(c, "out", in.shape.rows, in.shape.cols, limits));
  const DeviceMatrix<T>& out = c.boolean("in place", 0.25) ? in.device : apart;
  require_cuda(c, dense::softmax(in.for_kernel(), view_of(out.data(), out.shape()), nullptr), "softmax");
  expect_within(c, "softmax", oracle::softmax(in.for_oracle()), out.download());
}

template <class T>
void arg_max(Case& c) {
  const Input<T> in(c);
  const DeviceBuffer<int> out(c, "out", in.shape.rows);
  require_cuda(c, dense::arg_max(in.for_kernel(), out.data(), nullptr), "arg_max");
  warpfuzz::expect_equal(c, "column of the maximum", oracle::arg_max(in.for_oracle()), out.download());
}

void add_target(const std::string& name, void (*in_float)(Case&), void (*in_double)(Case&)) {
  const auto run = [=](Case& c) {
    (c.alternative("type", {"float", "double"}) == 0 ? in_float : in_double)(c);
  };
  warpfuzz::register_property({"dense." + name, run});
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
