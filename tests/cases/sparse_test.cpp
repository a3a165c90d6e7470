#include "warpfuzz/sparse.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "cases/case_file.hpp"
#include "cases/play.hpp"

namespace warpfuzz {
namespace {

using Matrix = CsrMatrix<double>;
using Indices = std::vector<uint32_t>;
using testing::ElementsAre;

Indices row_of(const Matrix& m, uint32_t row) {
  return {m.columns.begin() + m.offsets[row], m.columns.begin() + m.offsets[row + 1]};
}

bool is_valid(const Matrix& m) {
  if (m.offsets.size() != m.rows + 1 || m.offsets.front() != 0 || m.offsets.back() != m.entries() ||
      m.values.size() != m.entries() || !std::ranges::is_sorted(m.offsets))
    return false;
  for (uint32_t row = 0; row < m.rows; ++row) {
    Indices columns = row_of(m, row);
    columns.push_back(m.cols);
    if (std::ranges::adjacent_find(columns, std::greater_equal()) != columns.end()) return false;
  }
  return true;
}

Script script_of(const std::string& choices) {
  return {.choices =
              case_from_text("warpfuzz case 1\ntarget a.b\nchoices {\n" + choices + "\n}\n", "test").choices};
}

/// The matrix that these lines of a case file make.
Matrix matrix_of(uint32_t rows, uint32_t cols, const std::string& choices, const SparseLimits& limits = {}) {
  Matrix matrix;
  play([&](Case& c) { matrix = draw_sparse_matrix<double>(c, "m", rows, cols, limits); },
       script_of("m {\n" + choices + "\n}"));
  EXPECT_TRUE(is_valid(matrix));
  return matrix;
}

TEST(SparseMatrices, AreValidAndKeepTheirLimits) {
  const SparseLimits limits = {
      .min_rows = 2, .max_rows = 70, .min_cols = 1, .max_entries = 50, .values = FloatOptions::finite(8)};
  std::set<std::string> seen;
  play_fresh(2000, [&](Case& c) {
    const Matrix m = draw_sparse_matrix<double>(c, "m", limits);
    ASSERT_TRUE(is_valid(m));
    ASSERT_TRUE(m.rows >= 2 && m.rows <= 70 && m.cols >= 1 && m.cols <= limits.max_cols && m.entries() <= 50);
    ASSERT_TRUE(std::ranges::all_of(m.values, [](double value) { return std::abs(value) <= 8; }));
    if (m.entries() == 0) seen.insert("empty");
    if (m.entries() == 50) seen.insert("full");
    if (m.entries() > 0 && m.columns.back() > 1 << 26) seen.insert("very wide");
    if (m.entries() > 0 && m.rows > m.cols) seen.insert("tall");
  });
  EXPECT_THAT(seen, ElementsAre("empty", "full", "tall", "very wide"));
}

TEST(SparseMatrices, HaveTheRegularPatterns) {
  EXPECT_THAT(matrix_of(3, 2, "pattern = 1").offsets, ElementsAre(0, 1, 2, 2));
  EXPECT_THAT(matrix_of(3, 3, "pattern = 2\nwidth = 3").columns, ElementsAre(0, 1, 0, 1, 2, 1, 2));
  EXPECT_THAT(matrix_of(3, 3, "pattern = 3\nblock size = 2").columns, ElementsAre(0, 1, 0, 1, 2));
  EXPECT_THAT(matrix_of(3, 99, "pattern = 4").offsets, ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(matrix_of(3, 99, "pattern = 5\ndense row = 1").offsets, ElementsAre(0, 1, 100, 101));
}

TEST(SparseMatrices, HaveTheRandomPatterns) {
  const SparseLimits limits = {.max_entries = 5000};
  const auto longest_row = [](const Matrix& m) {
    Indices lengths(m.offsets.size());
    std::adjacent_difference(m.offsets.begin(), m.offsets.end(), lengths.begin());
    return std::ranges::max(lengths);
  };
  const Matrix uniform = matrix_of(1000, 9999, "pattern = 6\nentries = 5000", limits);
  EXPECT_EQ(uniform.entries(), 5000);
  EXPECT_LT(longest_row(uniform), 25);
  EXPECT_GT(longest_row(matrix_of(1000, 9999, "pattern = 8\nentries = 5000", limits)), 500);

  const Matrix strided = matrix_of(4, 9999, "pattern = 9\nstride = 48\nrow length = 5");
  EXPECT_EQ(strided.entries(), 20);
  EXPECT_TRUE(std::ranges::all_of(strided.columns, [](uint32_t column) { return column % 48 == 0; }));
}

TEST(SparseMatrices, HaveEmptyRows) {
  EXPECT_THAT(matrix_of(4, 4, "pattern = 1\ntrailing empty rows = 2").offsets, ElementsAre(0, 1, 2, 2, 2));
  EXPECT_NEAR(matrix_of(400, 400, "pattern = 1\nempty eighths = 6").entries(), 100, 30);
}

TEST(SparseMatrices, TakeExplicitEntriesAndDescribeThemselves) {
  const Script script = script_of(
      "m {\nrows = 2\ncols = 3\npattern = 1\nvalues {\npattern = 1\n}\n"
      "entry {\nmore = true\nrow = 0\ncolumn = 2\nvalue = real 5\n}\n"
      "entry {\nmore = true\nrow = 1\ncolumn = 1\nvalue = real 7\n}\n}");
  EXPECT_THAT(play([](Case& c) { draw_sparse_matrix<float>(c, "m"); }, script).notes,
              testing::HasSubstr("m is 2 x 3 with 3 entries: (0, 0) = 1, (0, 2) = 5, (1, 1) = 7"));
}

TEST(SparseFactors, ConformAndKeepTheLimitOnProducts) {
  const SparseLimits limits = {.max_products = 300};
  uint64_t most = 0;
  play_fresh(2000, [&](Case& c) {
    const auto [a, b] = draw_sparse_factors<double>(c, "A", "B", limits);
    ASSERT_TRUE(is_valid(a) && is_valid(b) && a.cols == b.rows && b.rows <= limits.max_rows);
    ASSERT_LE(b.entries(), limits.max_entries);
    uint64_t products = 0;
    for (const uint32_t k : a.columns) products += b.offsets[k + 1] - b.offsets[k];
    most = std::max(most, products);
  });
  EXPECT_EQ(most, 300);
}

TEST(SparseFactors, CanCancelEverywhere) {
  SparseFactors<double> factors;
  play([&](Case& c) { factors = draw_sparse_factors<double>(c, "A", "B"); },
       script_of("A {\nrows = 1\ncols = 9\npattern = 7\nentries = 3\nvalues {\npattern = 2\n}\n}\n"
                 "B {\ncols = 20\npattern = 2\nwidth = 4\nvalues {\npattern = 2\n}\n}"));
  const auto& [a, b] = factors;
  std::map<uint32_t, double> row;
  for (size_t i = 0; i < a.entries(); ++i) {
    for (uint32_t j = b.offsets[a.columns[i]]; j < b.offsets[a.columns[i] + 1]; ++j) {
      EXPECT_NE(a.values[i] * b.values[j], 0);
      row[b.columns[j]] += a.values[i] * b.values[j];
    }
  }
  EXPECT_GE(row.size(), 4);
  EXPECT_THAT(row, testing::Each(testing::Pair(testing::_, 0)));
}

}  // namespace
}  // namespace warpfuzz
