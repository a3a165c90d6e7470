#include <gmock/gmock.h>

#include <cmath>
#include <stdexcept>

#include "warpfuzz/oracles/dense.hpp"
#include "warpfuzz/oracles/gmp.hpp"
#include "warpfuzz/oracles/sparse.hpp"

namespace warpfuzz::oracles {
namespace {

using Floats = std::vector<float>;
using ::testing::ElementsAre;

std::vector<std::string> texts_of(const std::vector<Enclosure>& enclosures) {
  std::vector<std::string> texts(enclosures.size());
  for (size_t i = 0; i < texts.size(); ++i) texts[i] = enclosures[i].text();
  return texts;
}

TEST(GmpOracle, ConvertsWordsOfAnyWidth) {
  EXPECT_EQ(from_words(std::vector<uint64_t>{1, 2}), Integer("0x20000000000000001"));
  EXPECT_THAT(to_words<uint8_t>(0x1234, 3), ElementsAre(0x34, 0x12, 0));
  EXPECT_THAT(to_words(wrapped(-2, 64), 2), ElementsAre(0xfffffffe, 0xffffffff));
  EXPECT_THROW(to_words<uint8_t>(256, 1), std::out_of_range);
}

TEST(GmpOracle, TakesEvenModuliAndNegativeOperands) {
  EXPECT_EQ(mod_mul(-3, 4, 10), 8);
  EXPECT_EQ(mod_exp(3, -2, 10), 9);
  EXPECT_EQ(montgomery_product(5, 7, 1, 32), 0);
  EXPECT_THROW(mod_mul(1, 1, 0), std::invalid_argument);
  EXPECT_THROW(mod_inverse(4, 10), std::invalid_argument);
  EXPECT_THROW(montgomery_product(1, 1, 10, 32), std::invalid_argument);
}

TEST(DenseProduct, IsExactForSmallWholeNumbers) {
  const dense::Matrix a = {2, 3, Floats{1, 2, 3, 4, 5, 6}};
  EXPECT_THAT(texts_of(dense::product(a, {3, 2, Floats{7, 8, 9, 10, 11, 12}})),
              ElementsAre("58", "64", "139", "154"));
  EXPECT_THROW(dense::product(a, a), std::invalid_argument);
  EXPECT_THROW(dense::product(a, {3, 2, Floats{7}}), std::invalid_argument);
}

TEST(DenseProduct, AllowsRoundingAndNoMore) {
  const dense::Matrix a = {1, 2, Floats{0.1F, 0.3F}};
  const dense::Matrix b = {2, 1, Floats{0.7F, 0.9F}};
  const float fused = std::fma(0.1F, 0.7F, 0.3F * 0.9F);
  EXPECT_TRUE(dense::product(a, b).at(0).contains(fused));
  EXPECT_FALSE(dense::product(a, b).at(0).contains(fused * 1.000001F));
  EXPECT_TRUE(dense::product(a, b, {.relative = 1e-3}).at(0).contains(fused * 1.0009F));
}

TEST(DenseReduction, RefusesANormThatItCannotBound) {
  EXPECT_THROW(dense::reduce_rows({dense::Operator::LpNorm, 9}, {1, 1, Floats{1}}), std::invalid_argument);
}

TEST(SparseProduct, HasTheStructureAndValuesOfTheProduct) {
  const CsrMatrix<float> a = {3, 2, {0, 2, 2, 3}, {0, 1, 1}, {2, -1, 4}};
  const CsrMatrix<Enclosure> c = sparse::product(a, CsrMatrix<float>{2, 5, {0, 1, 3}, {3, 0, 3}, {3, 7, 6}});
  EXPECT_THAT(c.offsets, ElementsAre(0, 2, 2, 4));
  EXPECT_THAT(c.columns, ElementsAre(0, 3, 0, 3));
  EXPECT_THAT(texts_of(c.values), ElementsAre("-7", "0", "28", "24"));
  EXPECT_THAT(texts_of(sparse::product(a, Floats{1, 10})), ElementsAre("-8", "0", "40"));
}

TEST(SparseProduct, RefusesOperandsThatAreNotValid) {
  const CsrMatrix<float> a = {1, 2, {0, 2}, {0, 1}, {1, 1}};
  EXPECT_THROW(sparse::product(a, a), std::invalid_argument);
  EXPECT_THROW(sparse::product(a, Floats{1}), std::invalid_argument);
  EXPECT_THROW(sparse::transpose<float>({1, 2, {0, 2}, {1, 0}, {1, 1}}), std::invalid_argument);
  EXPECT_THROW(sparse::transpose<float>({1, 2, {0, 1}, {2}, {1}}), std::invalid_argument);
}

}  // namespace
}  // namespace warpfuzz::oracles
