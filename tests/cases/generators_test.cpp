#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "cases/generators/outliers.hpp"
#include "cases/play.hpp"
#include "support/errors.hpp"
#include "warpfuzz/warpfuzz.hpp"

namespace warpfuzz {
namespace {

using testing::IsSupersetOf;
using testing::UnorderedElementsAre;
using Tags = std::set<std::string>;

void tag_if(Tags& tags, bool condition, const char* tag) {
  if (condition) tags.insert(tag);
}

TEST(Dimensions, ReachTheEdgesAndStayInRange) {
  std::set<int> seen;
  play_fresh(5000, [&](Case& c) { seen.insert(draw_dimension(c, "n", 0, 70000, 48)); });
  EXPECT_THAT(seen, IsSupersetOf({0, 1, 31, 32, 33, 47, 48, 49, 255, 257, 1024, 1025, 65535, 65536, 70000}));
  EXPECT_EQ(*seen.begin(), 0);
  EXPECT_EQ(*seen.rbegin(), 70000);
}

TEST(MatrixShapes, KeepTheirLimitsAndCrossThe32BitBoundaries) {
  const MatrixLimits limits;
  Tags tags;
  play_fresh(3000, [&](Case& c) {
    const MatrixShape shape = draw_matrix_shape(c, "m", limits);
    ASSERT_TRUE(shape.stride >= std::max<int64_t>(shape.cols, 1) && shape.stride <= limits.max_stride);
    ASSERT_TRUE(shape.rows * shape.cols <= limits.max_elements && shape.extent() <= limits.max_extent);
    tag_if(tags, shape.size() == 0, "empty");
    tag_if(tags, shape.stride == shape.cols, "tight");
    tag_if(tags, shape.stride == shape.cols + 1, "padded");
    tag_if(tags, (shape.rows - 1) * shape.stride == int64_t{1} << 31, "at 2^31");
    tag_if(tags, shape.extent() > int64_t{1} << 32, "past 2^32");
    ASSERT_LE(draw_stride(c, "small", 5, 3, {.max_extent = 100}).extent(), 100);
  });
  EXPECT_THAT(tags, UnorderedElementsAre("empty", "tight", "padded", "at 2^31", "past 2^32"));
}

template <typename T>
Tags float_classes(const FloatOptions& options) {
  Tags tags;
  play_fresh(500, [&](Case& c) {
    std::vector<T> values = draw_floats<T>(c, "x", 20, options);
    values.push_back(c.real<T>("y", options));
    for (const T value : values) {
      const double magnitude = std::abs(value);
      tag_if(tags, std::isnan(value), "nan");
      tag_if(tags, std::isinf(value), "infinite");
      tag_if(tags, std::fpclassify(value) == FP_SUBNORMAL, "subnormal");
      tag_if(tags, value == 0 && std::signbit(value), "-0");
      tag_if(tags, value < 0, "negative");
      tag_if(tags,
             std::isfinite(value) && value != 0 &&
                 (magnitude < options.min_magnitude || magnitude > options.max_magnitude),
             "out of range");
    }
  });
  return tags;
}

TEST(Floats, IncludeEachSpecialKindOnlyIfAllowed) {
  const auto all = UnorderedElementsAre("nan", "infinite", "subnormal", "-0", "negative");
  EXPECT_THAT(float_classes<float>({}), all);
  EXPECT_THAT(float_classes<double>({}), all);
  EXPECT_THAT(float_classes<float>(FloatOptions::finite(0.1)),
              UnorderedElementsAre("subnormal", "-0", "negative"));
  EXPECT_THAT(float_classes<float>({false, false, false, false, false}), testing::IsEmpty());
  EXPECT_THAT(float_classes<float>({true, false, true, false, false, 0.7, 3.3}), UnorderedElementsAre("nan"));
}

TEST(BulkData, TakesFewChoicesWhateverItsSize) {
  const Body body = [](Case& c) { draw_floats<double>(c, "x", 20000); };
  for (uint64_t seed = 1; seed < 20; ++seed) EXPECT_LT(play(body, {.seed = seed}).choices.size(), 80);
  EXPECT_EQ(play(body, {}).notes, "x = [0, 0, 0, ...]: 20000 values, zeros\n");
}

TEST(BulkIntegers, CoverExactlyTheirRange) {
  std::set<int> small;
  std::set<uint64_t> wide;
  play_fresh(300, [&](Case& c) {
    for (const int value : draw_integers<int>(c, "a", 10, -2, 3)) small.insert(value);
    for (const uint64_t value : draw_integers<uint64_t>(c, "b", 10)) wide.insert(value);
  });
  EXPECT_THAT(small, UnorderedElementsAre(-2, -1, 0, 1, 2, 3));
  EXPECT_THAT(wide, IsSupersetOf({uint64_t{0}, uint64_t{1} << 63, UINT64_MAX}));
}

__uint128_t value_of(const BigInteger& number) {
  __uint128_t value = 0;
  for (size_t i = number.size(); i-- > 0;) value = value << 32 | number[i];
  return value;
}

TEST(BigIntegers, FitEveryWidth) {
  play_fresh(3000, [](Case& c) {
    const size_t bits = c.integer("bits", 2, 127);
    const BigInteger a = draw_big_integer(c, "a", bits);
    const BigInteger b = draw_related_big_integer(c, "b", bits, a);
    const BigInteger odd = draw_modulus(c, "odd", bits);
    const BigInteger full = draw_modulus(c, "full", bits, {.odd = false, .full_width = true});
    const BigInteger residue = draw_residue(c, "residue", odd);
    for (const BigInteger& number : {a, b, odd, full, residue}) {
      ASSERT_EQ(number.size(), (bits + 31) / 32);
      ASSERT_TRUE(value_of(number) >> bits == 0);
    }
    ASSERT_TRUE(value_of(odd) % 2 == 1 && value_of(odd) >= 3 && value_of(residue) < value_of(odd));
    ASSERT_TRUE(value_of(full) >> (bits - 1) == 1);
  });
}

TEST(BigIntegers, ReachTheHardOperands) {
  Tags tags;
  play_fresh(2000, [&](Case& c) {
    const BigInteger a = draw_big_integer(c, "a", 96);
    const BigInteger b = draw_related_big_integer(c, "b", 96, a);
    const BigInteger modulus = draw_modulus(c, "m", 96);
    const bool is_irregular = a[1] % 251 > 1 && a[1] != UINT32_MAX && a[0] != a[1];
    tag_if(tags, is_irregular && a == b, "equal");
    tag_if(tags, is_irregular && value_of(a) + value_of(b) == __uint128_t{1} << 96, "negation");
    tag_if(tags, is_irregular && a[1] + b[1] == UINT32_MAX && a[0] + b[0] < a[0] && a[2] + b[2] != UINT32_MAX,
           "carry through");
    tag_if(tags, a == BigInteger(3, UINT32_MAX), "all ones");
    tag_if(tags, value_of(draw_residue(c, "r", modulus)) + 1 == value_of(modulus) && modulus[2] != 0,
           "m - 1");
  });
  EXPECT_THAT(tags, UnorderedElementsAre("equal", "negation", "carry through", "all ones", "m - 1"));
  EXPECT_EQ(detail::to_hex({0, 0}), "0x0");
  EXPECT_EQ(detail::to_hex({0xa, 1, 0}), "0x1_0000000a");
}

TEST(Comparisons, ReportTheFirstMismatchAndTheCallersLine) {
  const std::vector<int> actual = {1, 5, 6};
  const uint32_t line = __LINE__ + 1;
  const Played played = play([&](Case& c) { expect_equal(c, "sums", std::vector{1, 2, 3}, actual); }, {});
  ASSERT_EQ(played.findings.size(), 1);
  const Finding& finding = played.findings[0];
  EXPECT_EQ(finding.message, "sums differs at element 1 of 3, and at 1 more");
  EXPECT_EQ(finding.expected + " " + finding.actual, "2 5");
  EXPECT_EQ(finding.sites.at(0).stack.at(0).line, line);
}

TEST(Comparisons, JudgeSpecialValuesSignsAndSizes) {
  const double infinity = INFINITY;
  const std::vector<double> pair = {1, 2};
  play(
      [&](Case& c) {
        EXPECT_TRUE(expect_equal(c, "x", NAN, NAN) && expect_equal(c, "x", 0.0, -0.0F) &&
                    expect_equal(c, "x", 3U, 3L));
        EXPECT_TRUE(expect_near(c, "x", 1.0, 1.5, 0.5) && expect_near(c, "x", 1.0, NAN, infinity));
        EXPECT_TRUE(expect_near(c, "x", pair, std::vector{1.0F, 3.0F}, std::vector{0, 1}));
        EXPECT_FALSE(expect_near(c, "x", pair, std::vector{2.0F, 2.0F}, std::vector{0, 1}));
        EXPECT_FALSE(expect_near(c, "x", 1.0, NAN, 1e30) || expect_near(c, "x", infinity, 1e308, 1e308));
        EXPECT_FALSE(expect_near(c, "x", 1.0, 2.0, NAN) || expect_equal(c, "x", -1, UINT64_MAX));
        EXPECT_FALSE(expect_equal(c, "x", pair, std::vector{1.0}));
        EXPECT_THROW(expect_near(c, "x", pair, pair, std::vector{0}), Refusal);
      },
      {});
}

TEST(Summaries, ShowTheExtremesAndEachOddValue) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const double infinity = std::numeric_limits<double>::infinity();
  const std::vector<double> values = {1, 2, 3, 2, nan, 9e9, -infinity, nan, 0, -5, 2};
  EXPECT_EQ(unlike_those_shown(values, {0, 1, 2}), (std::set<size_t>{4, 5, 6, 8, 9}));
  EXPECT_EQ(unlike_those_shown(std::vector{4, 4, 4, 4}, {0}), std::set<size_t>{});
}

}  // namespace
}  // namespace warpfuzz
