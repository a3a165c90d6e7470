#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>

#include "dense/planted.hpp"
#include "properties/dense/generators.hpp"

namespace properties {
namespace {

namespace oracle = warpfuzz::oracles::dense;
using warpfuzz::Case;
using warpfuzz::DeviceMatrix;
using warpfuzz::MatrixShape;
using warpfuzz::oracles::Real;

/// The oracle's time goes by this count.
constexpr int64_t kMaxMultiplications = 60'000;
constexpr int64_t kRowAlignment = 16;

template <class T>
MatrixShape draw_aligned_rows(Case& c, std::string_view label, int64_t rows, int64_t cols) {
  constexpr int64_t kUnit = kRowAlignment / sizeof(T);
  return {rows, cols, ((cols + kUnit - 1) / kUnit + c.integer(label, 0, 9)) * kUnit};
}

oracle::Matrix transposed(const MatrixShape& shape, const std::vector<__half>& values) {
  std::vector<__half> turned(values.size());
  for (size_t i = 0; i < values.size(); ++i) turned[i % shape.cols * shape.rows + i / shape.cols] = values[i];
  return {static_cast<size_t>(shape.cols), static_cast<size_t>(shape.rows), turned};
}

/// docs/internals/families/dense.md derives this from how a tensor core adds.
warpfuzz::oracles::ErrorBound truncation_of(const oracle::Matrix& a, const oracle::Matrix& b) {
  Real largest = 0;
  for (const oracle::Matrix* factor : {&a, &b}) {
    for (const Real value : factor->values)
      largest = std::max(largest, std::isfinite(value) ? std::abs(value) : 0);
  }
  return {std::ldexp(static_cast<Real>(a.cols + 16), -24), std::ldexp(largest, -37)};
}

template <decltype(dense::product) Launch>
void product(Case& c) {
  int major = 0;
  warpfuzz::require_cuda(c, cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0),
                         "the device");
  c.assume(major == 9);
  const int64_t depth = warpfuzz::draw_dimension(c, "depth", 1, 520, 64);
  const int64_t cols = int64_t{4} * warpfuzz::draw_dimension(c, "quarter of the columns", 1, 28, 8);
  const int64_t rows =
      warpfuzz::draw_dimension(c, "rows", 1, std::min<int64_t>(kMaxMultiplications / depth / cols, 200), 64);
  const MatrixShape a_shape = draw_aligned_rows<__half>(c, "padding of a", rows, depth);
  const MatrixShape b_shape = draw_aligned_rows<__half>(c, "padding of b", cols, depth);
  const std::vector<__half> a_values = warpfuzz::draw_floats<__half>(c, "a", a_shape.size());
  const std::vector<__half> b_values = warpfuzz::draw_floats<__half>(c, "b", b_shape.size());
  const DeviceMatrix<__half> a(c, "a", a_shape, a_values);
  const DeviceMatrix<__half> b(c, "b", b_shape, b_values);
  const DeviceMatrix<float> out(c, "out", draw_aligned_rows<float>(c, "padding of out", rows, cols));
  warpfuzz::require_cuda(
      c,
      Launch(view_of<const __half>(a.data(), a_shape), view_of<const __half>(b.data(), b_shape),
             view_of(out.data(), out.shape()), nullptr),
      "product");
  const oracle::Matrix left(rows, depth, a_values);
  const oracle::Matrix right = transposed(b_shape, b_values);
  expect_within(c, "product", oracle::product(left, right, truncation_of(left, right)), out.download());
}

WARPFUZZ_REGISTER {
  const std::vector<std::string> hoppers = {"h100", "h200"};
  warpfuzz::register_property({"dense.product", product<dense::product>, hoppers});
  warpfuzz::register_property(
      {"dense.product+early-release", product<dense::early_release::product>, hoppers});
  warpfuzz::register_property(
      {"dense.product+staging-reuse", product<dense::staging_reuse::product>, hoppers});
}

}  // namespace
}  // namespace properties
