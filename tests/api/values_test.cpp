// The types of value that properties draw, upload and compare.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <set>

#include "warpfuzz/detail/sample.hpp"
#include "warpfuzz/in_process.hpp"
#include "warpfuzz/oracles/dense.hpp"
#include "warpfuzz/warpfuzz.hpp"

namespace warpfuzz {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

template <typename T>
class Halves : public ::testing::Test {};
using HalfTypes = ::testing::Types<__half, __nv_bfloat16>;
TYPED_TEST_SUITE(Halves, HalfTypes);

/// The bits of all that 300 cases draw.
template <typename T>
std::set<uint16_t> drawn_bits(const FloatOptions& options) {
  std::set<uint16_t> all;
  const auto draw = [&](Case& c) {
    for (const T value : draw_floats<T>(c, "x", 40, options)) all.insert(std::bit_cast<uint16_t>(value));
  };
  for (uint64_t seed = 0; seed < 300; ++seed) detail::Sample::draw(draw, seed);
  return all;
}

template <typename T>
float value_of(uint16_t bits) {
  return std::bit_cast<T>(bits);
}

TYPED_TEST(Halves, EveryValueReadsAsCudaConvertsIt) {
  for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
    const auto half = std::bit_cast<TypeParam>(static_cast<uint16_t>(bits));
    ASSERT_EQ(to_text(half),
              std::isnan(static_cast<float>(half)) ? "nan" : to_text(static_cast<float>(half)));
  }
}

TYPED_TEST(Halves, DrawsReachTheEdgesOfTheType) {
  const auto infinity = std::bit_cast<uint16_t>(TypeParam(INFINITY));
  const std::set<uint16_t> bits = drawn_bits<TypeParam>({});
  EXPECT_THAT(bits, IsSupersetOf<uint16_t>({0, 1, 0x8000, infinity, static_cast<uint16_t>(infinity - 1)}));
  EXPECT_TRUE(std::isnan(value_of<TypeParam>(*bits.upper_bound(infinity))));
}

TYPED_TEST(Halves, RoundingKeepsDrawsWithinTheirOptions) {
  for (const uint16_t bits : drawn_bits<TypeParam>(FloatOptions::finite())) {
    ASSERT_TRUE(std::isfinite(value_of<TypeParam>(bits))) << bits;
  }
  FloatOptions options = {.nan = false,
                          .infinities = false,
                          .subnormals = false,
                          .negative_zero = false,
                          .negative = false,
                          .min_magnitude = 0.1,
                          .max_magnitude = 0.3};
  for (const uint16_t bits : drawn_bits<TypeParam>(options)) {
    ASSERT_TRUE(bits == 0 || (value_of<TypeParam>(bits) >= 0.1 && value_of<TypeParam>(bits) <= 0.3)) << bits;
  }
  options.min_magnitude = 0;
  const uint16_t least = *drawn_bits<TypeParam>(options).upper_bound(0);
  EXPECT_EQ(value_of<TypeParam>(least), oracles::Format::of<TypeParam>().smallest_normal);
}

TYPED_TEST(Halves, ComparisonsShowNumbers) {
  const CheckResult checked = check_launches([](Case& c) {
    const DeviceBuffer<TypeParam> x(c, "x", {TypeParam(1.5F), TypeParam(-0.0F), TypeParam(NAN)});
    EXPECT_TRUE(expect_equal(c, "same", std::vector<double>{1.5, 0, NAN}, x.download()));
    EXPECT_TRUE(expect_near(c, "near", 1.4, x.download()[0], 0.2));
    expect_equal(c, "other", TypeParam(2.25F), x.download()[0]);
  });
  EXPECT_THAT(checked.text(), AllOf(HasSubstr("expected  2.25\n"), HasSubstr("actual    1.5\n")));
}

TYPED_TEST(Halves, AnEnclosureAllowsOneRoundingAndNoMore) {
  const std::vector<oracles::Enclosure> allowed = {oracles::Enclosure(0.9F)};
  const TypeParam nearest(0.9F);
  const auto beyond = std::bit_cast<TypeParam>(static_cast<uint16_t>(std::bit_cast<uint16_t>(nearest) + 2));
  EXPECT_TRUE(check_launches([&](Case& c) { expect_within(c, "x", allowed, nearest); }).passed());
  EXPECT_FALSE(check_launches([&](Case& c) { expect_within(c, "x", allowed, beyond); }).passed());
}

TYPED_TEST(Halves, TheDenseOracleComputesThemInFloat) {
  const oracles::dense::Matrix row = {1, 2, std::vector{TypeParam(4096.0F), TypeParam(1.0F)}};
  EXPECT_EQ(oracles::dense::reduce_rows({oracles::dense::Operator::Sum}, row).at(0).text(), "4097");
}

TEST(Moduli, FollowTheirOptions) {
  const ModulusOptions options = {.odd = false, .full_width = true};
  std::set<uint32_t> ends;
  const auto draw = [&](Case& c) { ends.insert(draw_modulus(c, "m", 32, options).at(0) & 0x80000001); };
  for (uint64_t seed = 0; seed < 100; ++seed) detail::Sample::draw(draw, seed);
  EXPECT_THAT(ends, ElementsAre(0x80000000, 0x80000001));
}

TEST(DeviceBuffer, OneValueInBracesIsNoCount) {
  const CheckResult checked = check_launches([](Case& c) {
    EXPECT_THAT(DeviceBuffer<int>(c, "counter", {0}).download().values(), ElementsAre(0));
    EXPECT_EQ(DeviceBuffer<int>(c, "room", 3).size(), 3U);
  });
  EXPECT_TRUE(checked.passed()) << checked.text();
}

struct Pixel {
  int grey;

  bool operator==(const Pixel&) const = default;
};

std::string to_text(const Pixel& pixel) { return "grey " + std::to_string(pixel.grey); }

TEST(Comparisons, ShowAUsersTypeInItsOwnWords) {
  const CheckResult checked = check_launches([](Case& c) {
    const std::vector<char> text = draw_integers<char>(c, "text", 1, 'a', 'z');
    const DeviceBuffer<Pixel> image(c, "image", {Pixel{text[0]}});
    expect_equal(c, "image", std::vector{c.pick("wanted", {Pixel{5}})}, image.download());
  });
  EXPECT_THAT(checked.text(), AllOf(HasSubstr("expected  grey 5\n"), HasSubstr("actual    grey 97\n")));
}

}  // namespace
}  // namespace warpfuzz
