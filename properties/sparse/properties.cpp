#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>

#include "properties/shared.hpp"
#include "properties/sparse/generators.hpp"
#include "sparse/planted.hpp"
#include "warpfuzz/oracles/sparse.hpp"

namespace properties::sparse {
namespace {

namespace kernels = ::sparse;
namespace oracle = warpfuzz::oracles::sparse;
using warpfuzz::Case;
using warpfuzz::CsrMatrix;
using warpfuzz::DeviceCsr;
using warpfuzz::expect_equal;
using warpfuzz::Place;
using warpfuzz::require_cuda;

template <class T>
kernels::Matrix<T> input_of(const DeviceCsr<T>& m) {
  return {{m.rows, m.cols, static_cast<uint32_t>(m.entries()), m.offsets.data(), m.columns.data()},
          m.values.data()};
}

template <class T>
kernels::Result<T> result_in(const DeviceCsr<T>& m) {
  return {m.offsets.data(), m.columns.data(), m.values.data()};
}

template <class T>
DeviceCsr<T> multiply(Case& c, const char* name, const DeviceCsr<T>& a, const DeviceCsr<T>& b,
                      const kernels::Tuning& tuning, const kernels::Passes<T>& passes = {}) {
  std::optional<DeviceCsr<T>> product;
  const auto allocate = [&](uint32_t entries) {
    return result_in(product.emplace(c, name, a.rows, b.cols, entries));
  };
  require_cuda(c, kernels::spgemm_with<T>(passes, input_of(a), input_of(b), allocate, tuning), "spgemm");
  return std::move(*product);
}

template <class T>
DeviceCsr<T> transposed(Case& c, const char* name, const DeviceCsr<T>& in) {
  DeviceCsr<T> out(c, name, in.cols, in.rows, in.entries());
  require_cuda(c, kernels::transpose(input_of(in), result_in(out)), "transpose");
  return out;
}

/// Each array is compared only if those that give it meaning are right.
template <class T>
bool expect_same_structure(Case& c, const std::string& label, const CsrMatrix<T>& expected,
                           const CsrMatrix<T>& actual, Place place) {
  return expect_equal(c, "row offsets of " + label, expected.offsets, actual.offsets, place) &&
         expect_equal(c, "columns of " + label, expected.columns, actual.columns, place);
}

template <class T>
void expect_same(Case& c, const std::string& label, const CsrMatrix<T>& expected, const CsrMatrix<T>& actual,
                 Place place = Place::here()) {
  if (expect_same_structure(c, label, expected, actual, place)) {
    expect_equal(c, "values of " + label, expected.values, actual.values, place);
  }
}

struct WrongValue {
  std::string message;
  std::string expected;
  size_t entry;
};

template <class T>
void expect_product(Case& c, const warpfuzz::SparseFactors<T>& factors, const CsrMatrix<T>& actual,
                    Place place = Place::here()) {
  // Atomic additions of floats in global memory flush subnormals.
  const auto subnormals = std::is_same_v<T, float> ? oracle::Subnormals::Flushed : oracle::Subnormals::Kept;
  CsrMatrix<T> expected = {.offsets = std::vector<uint32_t>(size_t{actual.rows} + 1)};
  std::optional<WrongValue> wrong;
  std::vector<warpfuzz::Cell> wrong_cells;
  const auto compare = [&](uint32_t row, uint32_t column, const warpfuzz::oracles::Enclosure& allowed) {
    const size_t entry = expected.columns.size();
    expected.columns.push_back(column);
    ++expected.offsets[row + 1];
    if (entry >= actual.values.size() || allowed.contains(actual.values[entry])) return;
    if (c.describing()) wrong_cells.push_back({row, column});
    if (wrong) return;
    wrong = {fmt::format("row {}, column {} of A x B is outside its error bound", row, column),
             allowed.text(), entry};
  };
  oracle::visit_product(factors.left, factors.right, compare, subnormals);
  std::partial_sum(expected.offsets.begin(), expected.offsets.end(), expected.offsets.begin());
  if (expect_same_structure(c, "A x B", expected, actual, place) && wrong) {
    warpfuzz::note_wrong_cells(c, "values of A x B", actual.rows, actual.cols, wrong_cells);
    const T& value = actual.values[wrong->entry];
    warpfuzz::note_wrong_element(c, &value, sizeof value);
    c.fail("values of A x B", wrong->message, wrong->expected, warpfuzz::to_text(value), place);
  }
}

template <class T>
void check_spgemm(Case& c, const kernels::Passes<T>& passes, const kernels::Tuning& tuning,
                  const warpfuzz::SparseLimits& limits) {
  const auto factors = warpfuzz::draw_sparse_factors<T>(c, "A", "B", limits);
  const DeviceCsr<T> a(c, "A", factors.left);
  const DeviceCsr<T> b(c, "B", factors.right);
  const CsrMatrix<T> product = multiply(c, "C", a, b, tuning, passes).download();
  c.classify("entries of A", a.entries());
  c.classify("entries of B", b.entries());
  c.classify("entries of A x B", product.values.size());
  c.classify("zeros in A x B", std::ranges::count(product.values, 0));
  expect_product(c, factors, product);
}

template <class T>
void spgemm(Case& c, const kernels::Passes<T>& passes) {
  const kernels::Tuning tuning = draw_tuning(c, "tuning");
  check_spgemm(c, passes, tuning, draw_limits(c, Width::Free));
}

/// The targets "at scale" treat the kernels as a library that has no knobs: only a large input leaves its
/// main path.
constexpr warpfuzz::SparseLimits kAtScale = {
    .max_rows = 1024, .max_cols = 1 << 20, .max_entries = 1 << 14, .max_products = 1 << 14};

void add_spgemm_at_scale(const std::string& name, const kernels::Passes<float>& passes) {
  warpfuzz::register_property(
      {"sparse." + name, [=](Case& c) { check_spgemm(c, passes, {.shared_bytes = 128 << 10}, kAtScale); }});
}

/// A dense window here has more words than its block has threads, which the other targets seldom reach.
void wide_rows(Case& c) {
  kernels::Tuning tuning = {.dense_spread = 64};
  tuning.shared_bytes = c.integer("shared bytes", 8U << 10, 40U << 10);
  tuning.warps = c.integer("warps", 1U, 2U);
  check_spgemm<float>(c, {}, tuning,
                      {.min_rows = 2,
                       .max_rows = 4,
                       .min_cols = 1100,
                       .max_cols = 9000,
                       .max_entries = 400,
                       .max_products = 600});
}

/// The product is right even if the analysis overestimates, so only this target shows that it does not.
void analysis(Case& c) {
  const auto factors = warpfuzz::draw_sparse_factors<float>(c, "A", "B", draw_limits(c, Width::Free));
  const auto& [left, right] = factors;
  if (left.rows == 0) return;
  const DeviceCsr<float> a(c, "A", left);
  const DeviceCsr<float> b(c, "B", right);
  const warpfuzz::DeviceBuffer<kernels::RowFacts> facts(c, "facts", left.rows);
  const warpfuzz::DeviceBuffer<uint32_t> lengths(c, "lengths", left.rows);
  require_cuda(
      c, kernels::analyse_rows({input_of(a).pattern, input_of(b).pattern, facts.data(), lengths.data()}),
      "analyse_rows");
  const auto actual = facts.download();
  for (uint32_t row = 0; row < left.rows; ++row) {
    std::vector<uint32_t> columns;
    uint32_t longest = 0;
    for (uint32_t entry = left.offsets[row]; entry < left.offsets[row + 1]; ++entry) {
      const uint32_t* const offsets = &right.offsets[left.columns[entry]];
      columns.insert(columns.end(), right.columns.begin() + offsets[0], right.columns.begin() + offsets[1]);
      longest = std::max(longest, offsets[1] - offsets[0]);
    }
    expect_equal(c, "products", columns.size(), actual[row].products);
    if (columns.empty()) continue;
    const auto [first, last] = std::ranges::minmax(columns);
    expect_equal(c, "longest row of B", longest, actual[row].longest);
    expect_equal(c, "first column", first, actual[row].first_column);
    expect_equal(c, "span", last - first + 1, actual[row].span);
  }
}

/// The oracle allows one value for each entry here, and knows nothing of the device or the schedule.
template <class T>
void repeatable(Case& c) {
  const kernels::Tuning first_tuning = draw_tuning(c, "first tuning");
  const kernels::Tuning second_tuning = draw_tuning(c, "second tuning");
  const auto factors = draw_exact_factors<T>(c, Width::Free);
  const DeviceCsr<T> a(c, "A", factors.left);
  const DeviceCsr<T> b(c, "B", factors.right);
  const CsrMatrix<T> first = multiply(c, "C", a, b, first_tuning).download();
  expect_product(c, factors, first);
  expect_same(c, "the second product", first, multiply(c, "C again", a, b, second_tuning).download());
}

template <class T>
void transposed_product(Case& c) {
  const kernels::Tuning tuning = draw_tuning(c, "tuning");
  const auto factors = draw_exact_factors<T>(c, Width::Costly);
  const DeviceCsr<T> a(c, "A", factors.left);
  const DeviceCsr<T> b(c, "B", factors.right);
  const CsrMatrix<T> expected = transposed(c, "(AB)^T", multiply(c, "AB", a, b, tuning)).download();
  const DeviceCsr<T> a_transposed = transposed(c, "A^T", a);
  const DeviceCsr<T> b_transposed = transposed(c, "B^T", b);
  const CsrMatrix<T> actual = multiply(c, "B^T A^T", b_transposed, a_transposed, tuning).download();
  expect_same(c, "B^T A^T against (AB)^T", expected, actual);
}

template <class T>
void transpose(Case& c) {
  const CsrMatrix<T> a = warpfuzz::draw_sparse_matrix<T>(c, "A", draw_limits(c, Width::Costly));
  const CsrMatrix<T> actual = transposed(c, "A^T", DeviceCsr<T>(c, "A", a)).download();
  expect_same(c, "A^T", oracle::transpose(a), actual);
}

template <class T>
void check_spmv(Case& c, decltype(&kernels::spmv<T>) launch, uint32_t lanes,
                const warpfuzz::SparseLimits& limits) {
  const CsrMatrix<T> a = warpfuzz::draw_sparse_matrix<T>(c, "A", limits);
  const std::vector<T> x = warpfuzz::draw_floats<T>(c, "x", a.cols, limits.values);
  const DeviceCsr<T> device_a(c, "A", a);
  const warpfuzz::DeviceBuffer<T> device_x(c, "x", x);
  const warpfuzz::DeviceBuffer<T> device_y(c, "y", a.rows);
  require_cuda(c, launch(input_of(device_a), device_x.data(), device_y.data(), lanes), "spmv");
  warpfuzz::expect_within(c, "A x", oracle::product(a, x), device_y.download());
}

template <class T>
void spmv(Case& c) {
  const uint32_t lanes = c.pick("lanes (0 for the launcher's choice)", {0U, 1U, 2U, 4U, 8U, 16U, 32U});
  check_spmv<T>(c, kernels::spmv<T>, lanes, draw_limits(c, Width::Costly));
}

void add_spmv_at_scale(const std::string& name, decltype(&kernels::spmv<float>) launch) {
  warpfuzz::SparseLimits limits = kAtScale;
  limits.max_cols = limits.max_entries;
  warpfuzz::register_property({"sparse." + name, [=](Case& c) { check_spmv<float>(c, launch, 0, limits); }});
}

void add_target(const std::string& name, const Body& in_float, const Body& in_double,
                const std::vector<std::string>& devices = {}, bool may_hang = false) {
  warpfuzz::register_property({.name = "sparse." + name,
                               .run = in_either_type(in_float, in_double),
                               .devices = devices,
                               .may_hang = may_hang});
}

void add_spgemm(const std::string& name, const kernels::Passes<float>& in_float,
                const kernels::Passes<double>& in_double, bool may_hang = false) {
  // The devices with the most and the least shared memory.
  add_target(
      name, [=](Case& c) { spgemm(c, in_float); }, [=](Case& c) { spgemm(c, in_double); },
      {"h100", "gtx1080"}, may_hang);
}

WARPFUZZ_REGISTER {
  add_spgemm("spgemm", {}, {});
  add_target("repeatable", repeatable<float>, repeatable<double>, every_device_model());
  add_target("transposed_product", transposed_product<float>, transposed_product<double>);
  add_target("transpose", transpose<float>, transpose<double>);
  add_target("spmv", spmv<float>, spmv<double>);
  warpfuzz::register_property({"sparse.analysis", analysis});
  warpfuzz::register_property({"sparse.wide_rows", wide_rows});
  add_spgemm_at_scale("spgemm_at_scale", {});
  add_spmv_at_scale("spmv_at_scale", kernels::spmv<float>);

  add_spgemm_at_scale("spgemm_at_scale+dirty-table", {.fill = kernels::dirty_table::fill_rows<float>});
  add_spmv_at_scale("spmv_at_scale+early-total", kernels::early_total::spmv<float>);

  add_spgemm("spgemm+constant-index", {.fill = kernels::constant_index::fill_rows<float>},
             {.fill = kernels::constant_index::fill_rows<double>});
  add_spgemm("spgemm+restrict-slot", {.count = kernels::restrict_slot::count_rows},
             {.count = kernels::restrict_slot::count_rows});
  // On a GPU the stale pointer may reach the pool's locks, for which blocks would then wait for ever.
  add_spgemm("spgemm+unpublished-pointer", {.count = kernels::unpublished_pointer::count_rows},
             {.count = kernels::unpublished_pointer::count_rows}, true);
  add_spgemm("spgemm+empty-row", {.analyse = kernels::empty_row::analyse_rows},
             {.analyse = kernels::empty_row::analyse_rows});
}

}  // namespace
}  // namespace properties::sparse
