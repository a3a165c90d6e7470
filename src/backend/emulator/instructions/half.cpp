#include <array>

#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/float_formats.hpp"
#include "backend/emulator/instructions/lanewise.hpp"

/// Half-precision and bfloat16 arithmetic, alone or in pairs: exact in `double`, then rounded once.
namespace warpfuzz::emulator {
namespace {

using ptx::Type;

struct HalfMode {
  Type type;
  bool flushes;
  enum : uint8_t { Plain, Saturates, Rectifies } clamp;
  bool keeps_nan;
};

using Operation = double (*)(double a, double b, double c);

double add(double a, double b, double /*c*/) { return add_to_odd(a, b); }
double subtract(double a, double b, double /*c*/) { return add_to_odd(a, -b); }
double multiply(double a, double b, double /*c*/) { return a * b; }
double fused(double a, double b, double c) { return add_to_odd(a * b, c); }
double negate(double a, double /*b*/, double /*c*/) { return -a; }
double absolute(double a, double /*b*/, double /*c*/) { return std::abs(a); }
double minimum(double a, double b, double /*c*/) { return float_minimum(a, b); }
double maximum(double a, double b, double /*c*/) { return float_maximum(a, b); }
/// Of the magnitudes, with the product of the signs.
template <Operation Extreme>
double with_signs_multiplied(double a, double b, double c) {
  const double magnitude = Extreme(std::abs(a), std::abs(b), c);
  return std::signbit(a) != std::signbit(b) ? -magnitude : magnitude;
}
double exponential(double a, double /*b*/, double /*c*/) { return std::exp2(a); }
double hyperbolic_tangent(double a, double /*b*/, double /*c*/) { return std::tanh(a); }

uint32_t on_element(Operation operation, const std::array<uint32_t, 3>& inputs, const HalfMode& mode) {
  const FloatFormat format = format_of(mode.type);
  const auto value = [&](uint32_t bits) { return widen(mode.flushes ? format.flushed(bits) : bits, format); };
  const double a = value(inputs[0]);
  const double b = value(inputs[1]);
  double result = mode.keeps_nan && std::isunordered(a, b) ? NAN : operation(a, b, value(inputs[2]));
  if (mode.clamp == HalfMode::Saturates) result = saturate(result);
  if (mode.clamp == HalfMode::Rectifies && result <= 0) result = 0;
  return narrow(mode.flushes ? flushed_result(result, format, Rounding::NearestEven) : result, format);
}

void apply(Warp& warp, const Instruction& in, LaneMask lanes) {
  const auto operation = reinterpret_cast<Operation>(in.immediate);
  const auto mode = std::bit_cast<HalfMode>(in.mode);
  for (const uint32_t lane : each_lane(lanes)) {
    uint32_t result = 0;
    for (uint32_t shift = 0; shift < 8 * ptx::size_of(mode.type); shift += 16) {
      std::array<uint32_t, 3> inputs{};
      for (uint32_t i = 0; i < in.input_count; ++i) inputs[i] = warp.value(in.inputs[i], lane) >> shift;
      result |= on_element(operation, inputs, mode) << shift;
    }
    warp.set_value(in.results[0], lane, result);
  }
}

/// With vector code, for a form with no modifiers.
template <Operation Compute, Type Half>
void apply_plainly(Warp& warp, const Instruction& in, LaneMask lanes) {
  const auto input = [&](uint32_t index) {
    return warp.values<uint32_t>(in.inputs[index < in.input_count ? index : 0]);
  };
  const uint32_t* a = input(0);
  const uint32_t* b = input(1);
  const uint32_t* c = input(2);
  Lanes<uint32_t> results{};
  for (uint32_t shift = 0; shift < 8U * in.results[0].bytes; shift += 16) {
#pragma GCC unroll 1
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      const double result = Compute(widen_half<Half>(a[lane] >> shift), widen_half<Half>(b[lane] >> shift),
                                    widen_half<Half>(c[lane] >> shift));
      results[lane] |= narrow_to_half<Half>(narrow_to_odd(result)) << shift;
    }
  }
  write_lanes(warp, in.results[0], lanes, [&](uint32_t lane) { return results[lane]; });
}

template <Operation Compute>
Handler handler_for(const HalfMode& mode) {
  if constexpr (Compute == add || Compute == subtract || Compute == multiply || Compute == fused) {
    if (!mode.flushes && mode.clamp == HalfMode::Plain) {
      return mode.type == Type::F16 || mode.type == Type::F16x2
                 ? vectorised<apply_plainly<Compute, Type::F16>>()
                 : vectorised<apply_plainly<Compute, Type::BF16>>();
    }
  }
  return apply;
}

template <Operation Compute, size_t Inputs>
void decode(Decoder& d) {
  d.take_one_of({"rn", "approx"});
  const HalfMode mode{d.take_type(), d.take("ftz"),
                      d.take("sat")    ? HalfMode::Saturates
                      : d.take("relu") ? HalfMode::Rectifies
                                       : HalfMode::Plain,
                      d.take("NaN")};
  if (mode.type == Type::TF32) Decoder::unsupported("its type");
  d.emit_uniform(handler_for<Compute>(mode), mode.type, Inputs)
      .immediate(reinterpret_cast<uintptr_t>(Compute))
      .mode(std::bit_cast<uint32_t>(mode));
}

template <Operation Extreme>
void decode_extreme(Decoder& d) {
  d.take("xorsign") && d.take("abs") ? decode<with_signs_multiplied<Extreme>, 2>(d) : decode<Extreme, 2>(d);
}

}  // namespace

OpcodeTable half_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({
      {"add", decode<add, 2>},
      {"sub", decode<subtract, 2>},
      {"mul", decode<multiply, 2>},
      {"fma", decode<fused, 3>},
      {"neg", decode<negate, 1>},
      {"abs", decode<absolute, 1>},
      {"min", decode_extreme<minimum>},
      {"max", decode_extreme<maximum>},
      {"ex2", decode<exponential, 1>},
      {"tanh", decode<hyperbolic_tangent, 1>},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
