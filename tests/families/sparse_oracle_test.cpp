#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "warpfuzz/oracles/sparse.hpp"

namespace warpfuzz::oracles::sparse {
namespace {

using testing::ElementsAre;
using Values = std::vector<float>;
using Matrix = CsrMatrix<float>;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

std::vector<std::string> entries_of_product(const Matrix& a, const Matrix& b) {
  std::vector<std::string> entries;
  visit_product(a, b, [&](uint32_t row, uint32_t column, const Enclosure& value) {
    entries.push_back(std::to_string(row) + "," + std::to_string(column) + ": " + value.text());
  });
  return entries;
}

template <typename T = float>
Enclosure dot(const std::vector<T>& row, const std::vector<T>& x, Subnormals subnormals = Subnormals::Kept) {
  const auto size = static_cast<uint32_t>(row.size());
  CsrMatrix<T> a = {1, size, {0, size}, std::vector<uint32_t>(size), row};
  std::iota(a.columns.begin(), a.columns.end(), 0);
  return product(a, x, subnormals).at(0);
}

TEST(SparseOracle, KeepsCancelledEntriesAndStoredZeros) {
  const Matrix a = {3, 3, {0, 2, 2, 3}, {0, 1, 2}, {2, -1, 0}};
  const Matrix b = {3, 4, {0, 2, 4, 5}, {1, 3, 0, 3, 2}, {5, 3, 7, 6, 9}};
  EXPECT_THAT(entries_of_product(a, b), ElementsAre("0,0: -7", "0,1: 10", "0,3: 0", "2,2: 0"));
}

TEST(SparseOracle, TakesEmptyAndVeryWideMatrices) {
  const Matrix a = {1, 1, {0, 1}, {0}, {2}};
  EXPECT_THAT(entries_of_product(a, {1, UINT32_MAX, {0, 1}, {UINT32_MAX - 1}, {3}}),
              ElementsAre("0,4294967294: 6"));
  EXPECT_THAT(entries_of_product(a, {1, 0, {0, 0}}), ElementsAre());
  EXPECT_THAT(entries_of_product({}, {}), ElementsAre());
}

TEST(SparseOracle, JoinsTheSlabsOfALargeProduct) {
  constexpr uint32_t kRows = 70'000;
  Matrix a = {kRows, 1, std::vector<uint32_t>(kRows + 1), std::vector<uint32_t>(kRows), Values(kRows)};
  std::iota(a.offsets.begin(), a.offsets.end(), 0);
  std::iota(a.values.begin(), a.values.end(), 0);
  const std::vector<Enclosure> y = product(a, Values{2});
  for (uint32_t row = 0; row < kRows; ++row) ASSERT_TRUE(y[row].contains(2 * row)) << row;
}

TEST(SparseOracle, AllowsEitherOrderButNoLostTerm) {
  Values row(200), x(200);
  for (size_t i = 0; i < row.size(); ++i) {
    row[i] = static_cast<float>(std::sin(i) + 2);
    x[i] = static_cast<float>((std::cos(i) + 2) * (i % 2 == 0 ? 1 : -1));
  }
  const auto add = [](float sum, float term) { return sum + term; };
  const Enclosure allowed = dot(row, x);
  EXPECT_TRUE(
      allowed.contains(std::inner_product(row.begin(), row.end(), x.begin(), 0.0F, add, std::multiplies())));
  EXPECT_TRUE(allowed.contains(
      std::inner_product(row.rbegin(), row.rend(), x.rbegin(), 0.0F, add, std::multiplies())));
  EXPECT_FALSE(allowed.contains(std::inner_product(row.begin(), row.end() - 1, x.begin(), 0.0)));
}

TEST(SparseOracle, HoldsOneProductToItsRounding) {
  const float product = 0.1F * 0.7F;
  EXPECT_TRUE(dot({0.1F}, {0.7F}).contains(product));
  EXPECT_FALSE(dot({0.1F}, {0.7F}).contains(std::nextafter(std::nextafter(product, 1.0F), 1.0F)));
}

TEST(SparseOracle, FollowsTheRulesForSpecialValues) {
  EXPECT_EQ(dot({0, 1}, {kInfinity, 1}).text(), "nan");
  EXPECT_EQ(dot({-2, 1}, {kInfinity, 1}).text(), "-inf");
  EXPECT_EQ(dot({1, 1}, {kInfinity, -kInfinity}).text(), "nan");
  EXPECT_TRUE(dot({1e30, 1e30}, {1e30, -1e30}).contains(std::nan("")));
  EXPECT_FALSE(dot<double>({1e30, 1e30}, {1e30, -1e30}).contains(std::nan("")));
  EXPECT_FALSE(dot({0x1p-70}, {0x1p-70}).contains(0));
  EXPECT_TRUE(dot({0x1p-70}, {0x1p-70}, Subnormals::Flushed).contains(0));
}

TEST(SparseOracle, Transposes) {
  const Matrix result = transpose<float>({3, 4, {0, 2, 2, 4}, {0, 2, 0, 1}, {1, 0, -kInfinity, 0.1F}});
  EXPECT_EQ(result.rows, 4);
  EXPECT_EQ(result.cols, 3);
  EXPECT_THAT(result.offsets, ElementsAre(0, 2, 3, 4, 4));
  EXPECT_THAT(result.columns, ElementsAre(0, 2, 2, 0));
  EXPECT_THAT(result.values, ElementsAre(1, -kInfinity, 0.1F, 0));
}

}  // namespace
}  // namespace warpfuzz::oracles::sparse
