#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <span>

#include "oracles/bignum.hpp"
#include "warpfuzz/oracles/dense.hpp"

namespace warpfuzz::oracles::dense {
namespace {

constexpr Real kOrder = 3;
constexpr std::array kSums = {Operator::Sum, Operator::L0Norm, Operator::L1Norm, Operator::L2Norm,
                              Operator::LpNorm};

template <class T>
T term_of(Operator op, T x) {
  switch (op) {
    case Operator::L0Norm: return x != 0;
    case Operator::L1Norm: return std::abs(x);
    case Operator::L2Norm: return x * x;
    case Operator::LpNorm: return std::pow(std::abs(x), static_cast<T>(kOrder));
    default: return x;
  }
}

/// Adds the terms in T, cutting each range where `cut(size)` says.
template <class T, class Cut>
T add_terms(Operator op, std::span<const T> values, Cut& cut) {
  if (values.size() <= 1) return values.empty() ? 0 : term_of(op, values[0]);
  const size_t middle = cut(values.size());
  return add_terms(op, values.first(middle), cut) + add_terms(op, values.subspan(middle), cut);
}

template <class T, class Cut>
T reduce_in(Operator op, const std::vector<T>& values, Cut cut) {
  const T total = add_terms<T>(op, values, cut);
  if (op == Operator::L2Norm) return std::sqrt(total);
  return op == Operator::LpNorm ? std::pow(total, 1 / static_cast<T>(kOrder)) : total;
}

size_t in_halves(size_t size) { return size / 2; }
size_t left_to_right(size_t size) { return size - 1; }

template <class T>
Enclosure allowed(Operator op, const std::vector<T>& values) {
  return reduce_rows({op, kOrder}, {1, values.size(), values}).at(0);
}

template <class T>
class Tolerance : public testing::Test {
 protected:
  /// Of either sign, with magnitudes in [1, 2) times 2^low to 2^high.
  std::vector<T> random_values(size_t size, int low = 0, int high = 0) {
    using Limits = std::numeric_limits<T>;
    std::vector<T> values(size);
    for (T& value : values) {
      const T magnitude =
          1 + std::ldexp(static_cast<T>(random_() >> (65 - Limits::digits)), 1 - Limits::digits);
      value = std::ldexp(random_() % 2 == 0 ? magnitude : -magnitude,
                         low + static_cast<int>(random_() % (high - low + 1)));
    }
    return values;
  }

  void expect_every_order_passes(std::vector<T> values) {
    const auto anywhere = [&](size_t size) { return 1 + random_() % (size - 1); };
    for (const Operator op : kSums) {
      const Enclosure enclosure = allowed(op, values);
      std::vector<T> results = {reduce_in(op, values, in_halves), reduce_in(op, values, left_to_right)};
      std::sort(values.begin(), values.end());
      results.push_back(reduce_in(op, values, in_halves));
      results.push_back(reduce_in(op, values, left_to_right));
      std::shuffle(values.begin(), values.end(), random_);
      results.push_back(reduce_in(op, values, anywhere));
      for (const T result : results) {
        ASSERT_TRUE(enclosure.contains(result))
            << result << " is not " << enclosure.text() << " for operator " << static_cast<int>(op);
      }
    }
  }

  std::mt19937_64 random_{1};
};

using Precisions = testing::Types<float, double>;
TYPED_TEST_SUITE(Tolerance, Precisions);

TYPED_TEST(Tolerance, CatchesOneDroppedElementInEachKindOfSum) {
  for (const size_t size : {1, 2, 33, 1000}) {
    const std::vector<TypeParam> values = this->random_values(size);
    for (const Operator op : kSums) {
      const Enclosure enclosure = allowed(op, values);
      EXPECT_TRUE(enclosure.contains(reduce_in(op, values, in_halves)));
      for (size_t dropped = 0; dropped < size; dropped += 1 + size / 50) {
        std::vector<TypeParam> rest = values;
        rest[dropped] = 0;
        EXPECT_FALSE(enclosure.contains(reduce_in(op, rest, in_halves)))
            << size << " " << static_cast<int>(op);
      }
    }
  }
}

TYPED_TEST(Tolerance, CatchesOneDroppedRowInTheFusedSum) {
  const std::vector<TypeParam> column = this->random_values(1000);
  const TypeParam alpha = 0.3F, beta = -7, old = 1.1F;
  const Enclosure enclosure =
      add_row_sum(alpha, {column.size(), 1, column}, beta, {1, 1, std::vector{old}}).at(0);
  const TypeParam sum = reduce_in(Operator::Sum, column, left_to_right);
  EXPECT_TRUE(enclosure.contains(alpha * sum + beta * old));
  EXPECT_TRUE(enclosure.contains(std::fma(alpha, sum, beta * old)));
  for (const TypeParam dropped : column)
    EXPECT_FALSE(enclosure.contains(alpha * (sum - dropped) + beta * old));
}

TYPED_TEST(Tolerance, CatchesOneDroppedTermInTheSoftmaxTotal) {
  const std::vector<TypeParam> row = this->random_values(300);
  const std::vector<Enclosure> enclosures = softmax({1, row.size(), row});
  const TypeParam maximum = *std::max_element(row.begin(), row.end());
  TypeParam total = 0;
  for (const TypeParam x : row) total += std::exp(x - maximum);
  for (size_t i = 0; i < row.size(); ++i) {
    const TypeParam term = std::exp(row[i] - maximum);
    EXPECT_TRUE(enclosures[i].contains(term / total));
    EXPECT_FALSE(enclosures[i].contains(term / (total - term)));
  }
}

TYPED_TEST(Tolerance, CatchesOneDroppedElementAmongAMillionWholeNumbers) {
  const std::vector<TypeParam> ones(1'000'000, 1);
  EXPECT_EQ(allowed(Operator::Sum, ones).text(), "1000000");
  EXPECT_FALSE(allowed(Operator::L2Norm, ones).contains(std::sqrt(TypeParam{999'999})));
}

TYPED_TEST(Tolerance, AcceptsEveryOrderAtEveryScale) {
  using Limits = std::numeric_limits<TypeParam>;
  const int top = Limits::max_exponent - 1;
  const int bottom = Limits::min_exponent - Limits::digits;
  for (const int scale : {0, Limits::digits, top, top / 2, top / 3, bottom + 3, bottom / 2, bottom / 3}) {
    for (const int spread : {0, 3, 40}) {
      for (const size_t size : {2, 3, 7, 200}) {
        this->expect_every_order_passes(this->random_values(size, scale - spread, scale));
      }
    }
  }
}

TYPED_TEST(Tolerance, AcceptsTheWorstCaseOfRounding) {
  std::vector<TypeParam> values(500, std::numeric_limits<TypeParam>::epsilon() / 2);
  values[0] = 1;
  ASSERT_EQ(reduce_in(Operator::Sum, values, left_to_right), 1);
  this->expect_every_order_passes(values);
}

TYPED_TEST(Tolerance, AllowsSpecialValuesOnlyWhereSomeOrderGivesThem) {
  using Values = std::vector<TypeParam>;
  const TypeParam big = std::numeric_limits<TypeParam>::max() / 4 * 3;
  const TypeParam inf = INFINITY;
  EXPECT_EQ(allowed(Operator::Sum, Values{1, inf}).text(), "inf");
  EXPECT_EQ(allowed(Operator::Sum, Values{inf, -inf}).text(), "nan");
  EXPECT_EQ(allowed(Operator::Sum, Values{1, NAN}).text(), "nan");
  EXPECT_EQ(allowed(Operator::Sum, Values{inf, -big, -big}).text(), "inf or nan");
  EXPECT_FALSE(allowed(Operator::Sum, Values{big, -big}).contains(inf));

  const Enclosure one_way = allowed(Operator::Sum, Values{big, big, -big});
  EXPECT_TRUE(one_way.contains(big) && one_way.contains(inf));
  EXPECT_FALSE(one_way.contains(NAN) || one_way.contains(-inf) || one_way.contains(0));
  EXPECT_TRUE(allowed(Operator::Sum, Values{big, big, -big, -big}).contains(NAN));
}

TYPED_TEST(Tolerance, AllowsAFusedProductToComeBackFromOverflow) {
  const TypeParam big = std::numeric_limits<TypeParam>::max() / 4 * 3;
  const Enclosure enclosure = add_row_sum(2, {1, 1, std::vector{big}}, -1, {1, 1, std::vector{big}}).at(0);
  EXPECT_TRUE(enclosure.contains(big));
  EXPECT_TRUE(enclosure.contains(INFINITY));
  EXPECT_FALSE(enclosure.contains(NAN));
}

}  // namespace
}  // namespace warpfuzz::oracles::dense

namespace oracles::bignum {
namespace {

TEST(BignumOracle, PacksWordsLeastSignificantFirst) {
  std::vector<uint32_t> words = {9};
  append_words(Integer("0x200000001"), 3, words);
  EXPECT_EQ(words, (std::vector<uint32_t>{9, 1, 2, 0}));
  EXPECT_EQ(from_words(words), Integer("0x20000000100000009"));
  EXPECT_THROW(append_words(Integer("0x100000000"), 1, words), std::out_of_range);
  EXPECT_THROW(append_words(-1, 1, words), std::out_of_range);
}

TEST(BignumOracle, MontgomeryProductDividesByR) {
  const Integer m = 1'000'003;
  EXPECT_EQ((montgomery_product(12'345, 67'890, m, 64) << 64) % m, 12'345 * 67'890 % m);
}

TEST(BignumOracle, CiphertextsDecryptByPailliersOwnFormula) {
  const Integer n = 7 * 11, lambda = 30, lambda_inverse = 18;
  for (int message = 0; message < n; ++message) {
    const Integer power = mod_exp(paillier_encrypt(n, message, 23), lambda, n * n);
    EXPECT_EQ((power - 1) / n * lambda_inverse % n, message);
  }
}

TEST(BignumOracle, PrimesAreOddAndFit) {
  EXPECT_EQ(next_odd_prime(0, 8), 3);
  EXPECT_EQ(next_odd_prime(3, 8), 5);
  EXPECT_EQ(next_odd_prime(250, 8), 251);
  EXPECT_EQ(next_odd_prime(251, 8), 3);
}

}  // namespace
}  // namespace oracles::bignum
