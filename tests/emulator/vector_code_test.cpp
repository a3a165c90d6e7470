// The quick forms of instructions, against the general ones on far more operands than were recorded on a GPU.
#include <fmt/core.h>

#include "backend/emulator/instructions/float_formats.hpp"
#include "emulator/fixture.hpp"
#include "support/operations.hpp"
#include "support/random.hpp"

namespace warpfuzz::emulator {
namespace {

using ptx::Type;

template <Type Half>
void expect_every_half_to_convert_as_in_general() {
  const FloatFormat format = format_of(Half);
  for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
    const double value = widen(bits, format);
    ASSERT_EQ(narrow(widen_half<Half>(bits), format), narrow(value, format)) << bits;
    const double midpoint = (value + widen(bits + 1, format)) / 2;
    for (const double near :
         {value, midpoint, std::nextafter(midpoint, 0.0), std::nextafter(midpoint, 2 * midpoint),
          value * 1.001, value * 1e-30, value * 1e30}) {
      ASSERT_EQ(narrow_to_half<Half>(narrow_to_odd(near)), narrow(near, format)) << near;
    }
  }
}

TEST(VectorCode, ConvertsEveryHalfAndTheValuesBetween) {
  expect_every_half_to_convert_as_in_general<Type::F16>();
  expect_every_half_to_convert_as_in_general<Type::BF16>();
}

class TwoWays : public Emulator {
 protected:
  /// Both get random words of every size in `r3` and `r4`. One leaves its result in `r5`, the other in `r6`.
  void expect_same(const std::string& one, const std::string& other) {
    const KernelId kernel = compile(
        ".reg .b64 w<2>; mad.wide.u32 mine, id, 4, mine;"
        "ld.global.v2.u32 {r3, r4}, [mine];" +
        one + other + "st.global.v2.u32 [mine], {r5, r6};");
    Random random(1);
    std::vector<uint32_t> operands(kWords);
    for (int round = 0; round < 20; ++round) {
      for (uint32_t& word : operands)
        word = static_cast<int32_t>(random.next()) >> (random.below(2) * random.below(32));
      backend->write(out, std::as_bytes(std::span(operands)));
      testing::launch(*backend, {kernel, {{1}, {kWords / 2}}, std::as_bytes(std::span(&out, 1))});
      const std::vector<uint32_t> results = words(kWords);
      for (size_t i = 0; i < kWords; i += 2)
        ASSERT_EQ(results[i], results[i + 1]) << one << " of " << operands[i] << ", " << operands[i + 1];
    }
  }
};

TEST_F(TwoWays, WordsDivideAsTheirWideningsDo) {
  for (const std::string operation : {"div", "rem"}) {
    for (const std::string sign : {"s", "u"}) {
      expect_same(
          fmt::format("{}.{}32 r5, r3, r4;", operation, sign),
          fmt::format(
              "cvt.{1}64.{1}32 w0, r3; cvt.{1}64.{1}32 w1, r4; {0}.{1}64 w0, w0, w1; cvt.u32.u64 r6, w0;",
              operation, sign));
    }
  }
}

TEST_F(TwoWays, SinglesBecomeIntegersAsTheGeneralRoutineMakesThem) {
  for (const std::string rounding : {"rni", "rzi", "rmi", "rpi"}) {
    for (const std::string type : {"s32", "u32", "s16", "u16", "s8", "u8"}) {
      // Saturating changes nothing here, but has no vector code.
      expect_same(
          fmt::format(
              "cvt.rn.f32.s32 r7, r3; cvt.rn.f32.s32 r4, r4; div.rn.f32 r3, r7, r4; cvt.{}.{}.f32 r5, r3;",
              rounding, type),
          fmt::format("cvt.{}.sat.{}.f32 r6, r3;", rounding, type));
    }
  }
}

TEST_F(TwoWays, HalfArithmeticIsAsInTheGeneralRoutine) {
  for (const std::string type : {"f16x2", "bf16x2"}) {
    // Only the rectified form takes the general routine.
    expect_same(
        fmt::format(
            "mul.lo.u32 r7, r3, r4; fma.rn.{0} r5, r3, r4, r7; mov.b32 r1, 0; max.NaN.{0} r5, r5, r1;", type),
        fmt::format("fma.rn.relu.{} r6, r3, r4, r7;", type));
  }
}

}  // namespace
}  // namespace warpfuzz::emulator
