#include <array>
#include <cfenv>
#include <cmath>
#include <numbers>

#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/float_formats.hpp"
#include "backend/emulator/instructions/lanewise.hpp"

/// Single- and double-precision arithmetic. It is exact in every rounding mode. The approximate instructions
/// are as exact as the C library, which is within the error that PTX allows them.
namespace warpfuzz::emulator {
namespace {

using ptx::Type;

// clang-format off
template <class T> T add(T a, T b) { return canonical(a + b); }
template <class T> T subtract(T a, T b) { return canonical(a - b); }
template <class T> T multiply(T a, T b) { return canonical(a * b); }
template <class T> T fused(T a, T b, T c) { return canonical(std::fma(a, b, c)); }
template <class T> T divide(T a, T b) { return canonical(a / b); }
template <class T> T reciprocal(T a) { return canonical(1 / a); }
template <class T> T square_root(T a) { return canonical(std::sqrt(a)); }
template <class T> T reciprocal_root(T a) { return canonical(static_cast<T>(1 / std::sqrt(double{a}))); }
template <class T> T absolute(T a) { return std::isnan(a) ? canonical(a + a) : std::abs(a); }
template <class T> T negate(T a) { return std::isnan(a) ? canonical(a + a) : -a; }
template <class T> T copy_sign(T sign, T magnitude) { return std::copysign(magnitude, sign); }
float sine(float a) { return canonical(std::sin(a)); }
float cosine(float a) { return canonical(std::cos(a)); }
float logarithm(float a) { return canonical(std::log2(a)); }
float hyperbolic_tangent(float a) { return canonical(std::tanh(a)); }
// clang-format on

/// Every softmax runs this, and the C library's does not vectorise. The series errs by less than 10^-11.
float exponential(float a) {
  constexpr int kTerms = 10;
  constexpr std::array<double, kTerms> kSeries = [] {
    std::array<double, kTerms> series{1};
    for (int term = 1; term < kTerms; ++term) series[term] = series[term - 1] * std::numbers::ln2 / term;
    return series;
  }();
  const auto bits = std::bit_cast<uint32_t>(a);
  constexpr auto kFarEnough = std::bit_cast<uint32_t>(200.0F);
  const double power = std::bit_cast<float>((bits & 0x80000000) | std::min(bits & 0x7fffffff, kFarEnough));
  // The whole part ends up in the low bits, with the exponent's bias added.
  constexpr double kShift = 0x1.8p52 + 1023;
  const double shifted = power + kShift;
  const double fraction = power - (shifted - kShift);
  double sum = 0;
#pragma GCC unroll 10
  for (int term = kTerms - 1; term >= 0; --term) sum = sum * fraction + kSeries[term];
  const auto result = static_cast<float>(sum * std::bit_cast<double>(std::bit_cast<uint64_t>(shifted) << 52));
  const uint32_t if_nan = (0 - ((0x7f800000 - (bits & 0x7fffffff)) >> 31)) >> 1;
  return std::bit_cast<float>(std::bit_cast<uint32_t>(result) | if_nan);
}

/// `expf` uses this, for which changing the processor's rounding mode would cost too much. It rounds the
/// opposite sum upwards, which gives a zero the right sign.
float fused_downwards(float a, float b, float c) {
  const double opposite = add_to_odd(-(double{a} * b), -double{c});
  const auto nearest = static_cast<float>(opposite);
  const auto bits = std::bit_cast<uint32_t>(nearest);
  const uint32_t falls_short = static_cast<float>((opposite - nearest) * 0x1p200) > 0 ? ~0U : 0;
  return canonical(-std::bit_cast<float>(bits + ((1 - 2 * (bits >> 31)) & falls_short)));
}

float minimum_or_nan(float a, float b) {
  return std::isunordered(a, b) ? canonical(a + b) : float_minimum(a, b);
}
float maximum_or_nan(float a, float b) {
  return std::isunordered(a, b) ? canonical(a + b) : float_maximum(a, b);
}

/// It multiplies by a reciprocal, which is zero for a divisor above 2^126.
float divide_roughly(float a, float b) {
  return canonical(std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b);
}

/// These look at the upper 32 bits alone, and give no more.
template <double (*Operation)(double)>
double on_upper_word(double a) {
  const auto upper = [](double value) {
    const uint64_t bits = std::bit_cast<uint64_t>(value) & ~low_bits(32);
    return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0, value) : std::bit_cast<double>(bits);
  };
  const double result = Operation(upper(a));
  return std::isnan(result) ? std::bit_cast<double>(0x7fffffff00000000) : upper(result);
}

// A result is flushed if it would be subnormal even with all 24 bits. Twice the result has them, and tells.
// clang-format off
float twice_the_product(float a, float b) { return 2 * a * b; }
float twice_fused(float a, float b, float c) { return std::fma(2 * a, b, 2 * c); }
float twice_the_quotient(float a, float b) { return 2 * a / b; }
float twice_the_reciprocal(float a) { return 2 / a; }

template <auto Operation> constexpr std::nullptr_t kTwice = nullptr;
template <> constexpr auto kTwice<&multiply<float>> = &twice_the_product;
template <> constexpr auto kTwice<&fused<float>> = &twice_fused;
template <> constexpr auto kTwice<&divide<float>> = &twice_the_quotient;
template <> constexpr auto kTwice<&reciprocal<float>> = &twice_the_reciprocal;
// clang-format on

template <auto Operation>
struct Flushing;
template <class... Inputs, float (*Operation)(Inputs...)>
struct Flushing<Operation> {
  static float apply(Inputs... inputs) {
    const float result = Operation(flush_subnormal(inputs)...);
    if constexpr (std::is_null_pointer_v<decltype(kTwice<Operation>)>) {
      return flush_subnormal(result);
    } else {
      const bool is_tiny = std::abs(kTwice<Operation>(flush_subnormal(inputs)...)) < 0x1p-125F;
      return flush_subnormal(std::copysign(is_tiny ? 0 : result, result));
    }
  }
};

/// `immediate` is the handler for rounding to nearest, and `mode` the <cfenv> rounding mode to run it in.
void with_rounding(Warp& warp, const Instruction& in, LaneMask lanes) {
  std::fesetround(static_cast<int>(in.mode));
  reinterpret_cast<Handler>(in.immediate)(warp, in, lanes);
  std::fesetround(FE_TONEAREST);
}

/// `operands` are the result and then the inputs.
void emit_rounded(Decoder& d, Handler handler, uint32_t rounding, std::vector<Operand> operands) {
  constexpr std::array kModes = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  d.emit(rounding == 0 ? handler : with_rounding, {operands.front()}, {operands.begin() + 1, operands.end()})
      .immediate(reinterpret_cast<uintptr_t>(handler))
      .mode(kModes.at(rounding));
}

/// Each half of the registers is computed apart.
void emit_on_pairs(Decoder& d, Handler handler, uint32_t rounding, size_t inputs) {
  std::array<std::vector<Operand>, 2> halves;
  for (size_t position = 0; position <= inputs; ++position) {
    for (std::vector<Operand>& half : halves) half.push_back(d.temporary(Type::F32));
    if (position != 0) emit_unpack(d, {halves[0].back(), halves[1].back()}, d.input(position, Type::B64));
  }
  for (const std::vector<Operand>& half : halves) emit_rounded(d, handler, rounding, half);
  emit_pack(d, d.result(0, Type::B64), {halves[0].front(), halves[1].front()});
}

/// In single precision, all inputs but the last may be of a 16-bit type.
void emit_arithmetic(Decoder& d, Handler handler, Type type, size_t inputs) {
  const uint32_t rounding = d.take_one_of({"rn", "rz", "rm", "rp"}).value_or(0);
  if (d.take("f32x2")) return emit_on_pairs(d, handler, rounding, inputs);
  const std::optional<uint32_t> narrow = type == Type::F32 ? d.take_one_of({"f16", "bf16"}) : std::nullopt;
  std::vector<Operand> operands = {d.result(0, type)};
  for (size_t position = 1; position <= inputs; ++position) {
    const bool widens = narrow && position < inputs;
    operands.push_back(widens ? d.temporary(type) : d.input(position, type));
    if (!widens) continue;
    d.emit(*narrow == 0 ? lanewise<widen_half<Type::F16>>() : lanewise<widen_half<Type::BF16>>(),
           {operands.back()}, {d.input(position, Type::B16)});
  }
  emit_rounded(d, handler, rounding, operands);
  if (type == Type::F32 && d.take("sat"))
    d.emit(lanewise<saturate<float>>(), {operands.front()}, {operands.front()});
}

template <auto Single, auto Double, size_t Inputs>
void decode_arithmetic(Decoder& d) {
  const Type type = d.has("f32x2") ? Type::F32 : d.take_type();
  const Handler handler = type == Type::F64 ? lanewise<Double>()
                          : d.take("ftz")   ? lanewise<Flushing<Single>::apply>()
                                            : lanewise<Single>();
  emit_arithmetic(d, handler, type, Inputs);
}

void decode_fma(Decoder& d) {
  if (d.peek_type() != Type::F32 || d.has("ftz") || !d.take("rm"))
    return decode_arithmetic<fused<float>, fused<double>, 3>(d);
  emit_arithmetic(d, lanewise<fused_downwards>(), d.take_type(), 3);
}

template <auto Single, size_t Inputs = 1>
void decode_single(Decoder& d) {
  d.take("approx");
  d.require_one_of({"f32"});
  d.emit_uniform(d.take("ftz") ? lanewise<Flushing<Single>::apply>() : lanewise<Single>(), Type::F32, Inputs);
}

void decode_div(Decoder& d) {
  if (d.take("approx")) {
    d.require_one_of({"f32"});
    d.emit_uniform(d.take("ftz") ? lanewise<Flushing<divide_roughly>::apply>() : lanewise<divide_roughly>(),
                   Type::F32, 2);
    return;
  }
  d.take("full");
  decode_arithmetic<divide<float>, divide<double>, 2>(d);
}

template <auto Single, auto Double>
void decode_inverse(Decoder& d) {
  if (d.take("approx") && d.peek_type() == Type::F64 && d.take("ftz")) {
    d.emit_uniform(scalar<on_upper_word<Double>>(), d.take_type(), 1);
  } else {
    decode_arithmetic<Single, Double, 1>(d);
  }
}

/// Of the magnitudes, with the product of the signs.
template <auto Extreme>
float with_signs_multiplied(float a, float b) {
  const float magnitude = Extreme(std::abs(a), std::abs(b));
  return canonical(std::signbit(a) != std::signbit(b) ? -magnitude : magnitude);
}

template <auto Extreme, bool OfMagnitudes>
float extreme_of_three(float a, float b, float c) {
  const auto taken = [](float value) { return OfMagnitudes ? std::abs(value) : value; };
  return Extreme(Extreme(taken(a), taken(b)), taken(c));
}

template <auto Extreme>
void decode_extreme_of_three(Decoder& d) {
  d.take("abs") ? decode_single<extreme_of_three<Extreme, true>, 3>(d)
                : decode_single<extreme_of_three<Extreme, false>, 3>(d);
}

template <auto Single, auto Double, auto SingleOrNan>
void decode_extreme(Decoder& d) {
  if (d.operand_count() == 4)
    return d.take("NaN") ? decode_extreme_of_three<SingleOrNan>(d) : decode_extreme_of_three<Single>(d);
  if (d.take("xorsign") && d.take("abs")) {
    return d.take("NaN") ? decode_single<with_signs_multiplied<SingleOrNan>, 2>(d)
                         : decode_single<with_signs_multiplied<Single>, 2>(d);
  }
  if (d.take("NaN")) return decode_single<SingleOrNan, 2>(d);
  decode_arithmetic<Single, Double, 2>(d);
}

void decode_copysign(Decoder& d) {
  const Type type = d.take_type();
  d.emit_uniform(type == Type::F64 ? lanewise<copy_sign<double>>() : lanewise<copy_sign<float>>(), type, 2);
}

/// `mode` has a bit for each accepted class. PTX counts zero as normal.
template <class T>
bool is_of_class(T a, Mode<> classes) {
  const int kind = std::fpclassify(a);
  return has_lane(classes.value, kind == FP_NAN ? 0 : kind == FP_INFINITE ? 1 : kind == FP_SUBNORMAL ? 2 : 3);
}

void decode_testp(Decoder& d) {
  constexpr std::array<uint32_t, 6> kClasses = {0b1100, 0b0010, 0b1110, 0b0001, 0b1000, 0b0100};
  const uint32_t test =
      d.require_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const Type type = d.take_type();
  d.emit(type == Type::F64 ? scalar<is_of_class<double>>() : scalar<is_of_class<float>>(),
         {d.result(0, Type::Pred)}, {d.input(1, type)})
      .mode(kClasses.at(test));
}

}  // namespace

OpcodeTable float_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({
      {"add", decode_arithmetic<add<float>, add<double>, 2>},
      {"sub", decode_arithmetic<subtract<float>, subtract<double>, 2>},
      {"mul", decode_arithmetic<multiply<float>, multiply<double>, 2>},
      {"fma", decode_fma},
      {"mad", decode_fma},
      {"abs", decode_arithmetic<absolute<float>, absolute<double>, 1>},
      {"neg", decode_arithmetic<negate<float>, negate<double>, 1>},
      {"min", decode_extreme<float_minimum<float>, float_minimum<double>, minimum_or_nan>},
      {"max", decode_extreme<float_maximum<float>, float_maximum<double>, maximum_or_nan>},
      {"div", decode_div},
      {"rcp", decode_inverse<reciprocal<float>, reciprocal<double>>},
      {"sqrt", decode_inverse<square_root<float>, square_root<double>>},
      {"rsqrt", decode_inverse<reciprocal_root<float>, reciprocal_root<double>>},
      {"sin", decode_single<sine>},
      {"cos", decode_single<cosine>},
      {"lg2", decode_single<logarithm>},
      {"ex2", decode_single<exponential>},
      {"tanh", decode_single<hyperbolic_tangent>},
      {"copysign", decode_copysign},
      {"testp", decode_testp},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
