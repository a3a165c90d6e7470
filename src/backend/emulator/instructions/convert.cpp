#include <algorithm>
#include <array>

#include "backend/emulator/instructions/conversion.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/float_formats.hpp"
#include "backend/emulator/instructions/lanewise.hpp"

/// `cvt`. One general routine does every form a lane at a time; `vector_converter` is quicker for some.
namespace warpfuzz::emulator {
namespace {

using ptx::Type;

__int128_t integer_value(uint64_t bits, Type type) {
  const uint32_t unused = 64 - 8 * ptx::size_of(type);
  return ptx::is_signed(type) ? __int128_t{static_cast<int64_t>(bits << unused) >> unused}
                              : __int128_t{bits << unused >> unused};
}

uint64_t clamped(__int128_t value, Type type) {
  const __int128_t largest = low_bits(8 * ptx::size_of(type) - (ptx::is_signed(type) ? 1 : 0));
  return static_cast<uint64_t>(
      std::clamp<__int128_t>(value, ptx::is_signed(type) ? -largest - 1 : 0, largest));
}

double to_whole(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::TowardZero: return std::trunc(value);
    case Rounding::Down: return std::floor(value);
    case Rounding::Up: return std::ceil(value);
    default: return std::nearbyint(value);
  }
}

/// Rounded as asked for a `double` result, and to odd on the way to a narrower one.
double integer_as_double(__int128_t value, const Conversion& how) {
  const double high = static_cast<double>(static_cast<int64_t>(value >> 32)) * 0x1p32;
  const double low = static_cast<uint32_t>(value);
  if (how.to != Type::F64) return add_to_odd(high, low);
  const double nearest = high + low;
  const __int128_t error = static_cast<__int128_t>(nearest) - value;
  const bool down = how.rounding == Rounding::Down || (how.rounding == Rounding::TowardZero && value > 0);
  if (how.rounding == Rounding::NearestEven || (down ? error <= 0 : error >= 0)) return nearest;
  return std::nextafter(nearest, down ? -INFINITY : INFINITY);
}

double float_value(uint64_t bits, const Conversion& how) {
  if (how.from == Type::F64) return std::bit_cast<double>(bits);
  if (how.from != Type::F32) return widen(static_cast<uint32_t>(bits), format_of(how.from));
  const auto single = std::bit_cast<float>(static_cast<uint32_t>(bits));
  return how.has(Flushes) && how.to != Type::F16 && how.to != Type::F16x2 ? flush_subnormal(single) : single;
}

uint64_t float_as_integer(double value, const Conversion& how) {
  if (!std::isnan(value)) return clamped(static_cast<__int128_t>(std::clamp(value, -0x1p65, 0x1p65)), how.to);
  const uint64_t top_bit = uint64_t{1} << (8 * ptx::size_of(how.to) - 1);
  return how.from == Type::F64 || ptx::size_of(how.to) == 8
             ? static_cast<uint64_t>(integer_value(top_bit, how.to))
             : 0;
}

uint64_t float_bits(double value, const Conversion& how) {
  if (how.has(Saturates)) value = saturate(value);
  if (how.has(Rectifies) && value <= 0) value = 0;
  if (how.to == Type::F64) return std::bit_cast<uint64_t>(value);
  const FloatFormat format = format_of(how.to);
  if (how.has(Flushes) && how.to == Type::F32) value = flushed_result(value, format, how.rounding);
  uint32_t bits = narrow(value, format, how.rounding);
  if (how.has(StaysFinite) && (bits & ~format.sign_bit()) == format.infinity()) --bits;
  return how.to == Type::TF32 ? bits << 13 : bits;
}

/// To or from double precision, a NaN keeps its sign and as much of its payload as fits, and becomes quiet.
uint64_t moved_nan(uint64_t bits, Type to, Type from) {
  const auto fraction_bits = [](Type type) { return type == Type::F64 ? 52 : format_of(type).fraction_bits; };
  const uint32_t sign_position = 8 * ptx::size_of(to) - 1;
  const uint64_t payload = bits << (64 - fraction_bits(from)) >> (64 - fraction_bits(to));
  return bits >> (8 * ptx::size_of(from) - 1) << sign_position |
         (low_bits(sign_position) & ~low_bits(fraction_bits(to) - 1)) | payload;
}

/// Empty if the conversion gives the canonical NaN, or no NaN.
std::optional<uint64_t> converted_nan(uint64_t bits, const Conversion& how) {
  if (!ptx::is_float(how.to) || how.has(Saturates)) return std::nullopt;
  if (how.from == Type::F32 && how.has(Flushes)) bits = format_of(how.from).nan();
  if (how.from == Type::F64 || how.to == Type::F64) return moved_nan(bits, how.to, how.from);
  if (how.from == Type::BF16 && how.to == Type::F32 && !how.has(Flushes)) return bits << 16;
  if (how.rounding == Rounding::NearestAway && !how.has(StaysFinite)) return bits & ~low_bits(13);
  return std::nullopt;
}

uint64_t converted(uint64_t bits, const Conversion& how) {
  if (ptx::is_integer(how.from)) {
    const __int128_t value = integer_value(bits, how.from);
    if (ptx::is_float(how.to)) return float_bits(integer_as_double(value, how), how);
    return how.has(Saturates) ? clamped(value, how.to)
                              : static_cast<uint64_t>(integer_value(static_cast<uint64_t>(value), how.to));
  }
  double value = float_value(bits, how);
  if (const std::optional<uint64_t> nan = std::isnan(value) ? converted_nan(bits, how) : std::nullopt)
    return *nan;
  if (how.has(ToWhole)) value = to_whole(value, how.rounding);
  return ptx::is_float(how.to) ? float_bits(value, how) : float_as_integer(value, how);
}

void convert_each(Warp& warp, const Instruction& in, LaneMask lanes) {
  const auto how = std::bit_cast<Conversion>(in.mode);
  for (const uint32_t lane : each_lane(lanes))
    warp.set_value(in.results[0], lane, converted(warp.value(in.inputs[0], lane), how));
}

IrInstruction& emit_conversion(Decoder& d, Operand to, Operand from, const Conversion& how) {
  const Handler vector = vector_converter(how);
  return d.emit(vector != nullptr ? vector : convert_each, {to}, {from}).mode(std::bit_cast<uint32_t>(how));
}

Conversion take_conversion(Decoder& d) {
  Conversion how{d.take_type(), d.take_type(), Rounding::NearestEven, 0};
  if (how.to == Type::Pred || how.from == Type::Pred || how.from == Type::F16x2 || how.from == Type::BF16x2)
    Decoder::unsupported("its type");
  const std::optional<uint32_t> to_whole = d.take_one_of({"rni", "rzi", "rmi", "rpi"});
  how.rounding = static_cast<Rounding>(to_whole ? *to_whole
                                                : d.take_one_of({"rn", "rz", "rm", "rp", "rna"}).value_or(0));
  how.flags = (to_whole ? ToWhole : 0) | (d.take("ftz") ? Flushes : 0) | (d.take("sat") ? Saturates : 0) |
              (d.take("relu") ? Rectifies : 0) | (d.take("satfinite") ? StaysFinite : 0);
  return how;
}

/// A conversion between a pair of 8-bit floats and wider ones.
struct ByteFloats {
  uint16_t is_e4m3;
  uint16_t rectifies;
};

uint32_t to_byte_float(double value, ByteFloats how) {
  if (how.rectifies != 0 && value <= 0) value = 0;
  return how.is_e4m3 ? narrow_e4m3(value) : narrow(std::clamp(value, -57344.0, 57344.0), kE5M2);
}

uint32_t singles_to_byte_floats(float high, float low, Mode<ByteFloats> how) {
  return to_byte_float(high, how.value) << 8 | to_byte_float(low, how.value);
}

uint32_t halves_to_byte_floats(uint32_t pair, Mode<ByteFloats> how) {
  const FloatFormat half = format_of(Type::F16);
  return to_byte_float(widen(pair >> 16, half), how.value) << 8 | to_byte_float(widen(pair, half), how.value);
}

uint32_t byte_floats_to_halves(uint16_t pair, Mode<ByteFloats> how) {
  const auto half = [&](uint32_t bits) {
    const double value = how.value.is_e4m3 ? widen_e4m3(bits) : widen(bits, kE5M2);
    return narrow(how.value.rectifies != 0 && value <= 0 ? 0 : value, format_of(Type::F16));
  };
  return half(pair >> 8) << 16 | half(pair & 0xff);
}

void decode_byte_floats(Decoder& d, bool is_e4m3) {
  d.require_one_of({"rn"});
  const auto mode = std::bit_cast<uint32_t>(ByteFloats{is_e4m3, d.take("relu")});
  const bool narrows = d.take("satfinite");
  if (narrows && d.take("f32")) {
    d.emit(scalar<singles_to_byte_floats>(), {d.result(0, Type::B16)},
           {d.input(1, Type::F32), d.input(2, Type::F32)})
        .mode(mode);
    return;
  }
  d.require_one_of({"f16x2"});
  d.emit(narrows ? scalar<halves_to_byte_floats>() : scalar<byte_floats_to_halves>(),
         {d.result(0, narrows ? Type::B16 : Type::B32)}, {d.input(1, narrows ? Type::B32 : Type::B16)})
      .mode(mode);
}

/// `mode` is twice the number of bits, plus one if they are signed.
uint32_t pack_clamped(int32_t high, int32_t low, uint32_t rest, Mode<> mode) {
  const uint32_t bits = mode.value / 2;
  const int32_t least = mode.value % 2 != 0 ? -(1 << (bits - 1)) : 0;
  const auto field = [&](int32_t value) {
    return static_cast<uint32_t>(std::clamp(value, least, least + (1 << bits) - 1)) & low_bits(bits);
  };
  return static_cast<uint32_t>((uint64_t{rest} << bits | field(high)) << bits | field(low));
}

void decode_pack(Decoder& d) {
  d.require_one_of({"sat"});
  const uint32_t type = d.require_one_of({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  d.require_one_of({"s32"});
  const Operand rest = d.take("b32") ? d.input(3, Type::B32) : d.constant(0, Type::B32);
  d.emit(scalar<pack_clamped>(), {d.result(0, Type::B32)},
         {d.input(1, Type::S32), d.input(2, Type::S32), rest})
      .mode((4U << type / 2) + type % 2);
}

void decode_cvt(Decoder& d) {
  if (d.take("pack")) return decode_pack(d);
  if (const auto format = d.take_one_of({"e4m3x2", "e5m2x2"})) return decode_byte_floats(d, *format == 0);
  const Conversion how = take_conversion(d);
  const Operand result = d.result(0, how.to);
  if (ptx::is_integer(how.to) && ptx::is_integer(how.from) && how.flags == 0) {
    return emit_integer_conversion(d, result, how.to, d.input(1, how.from), how.from);
  }
  if (how.to != Type::F16x2 && how.to != Type::BF16x2) {
    emit_conversion(d, result, d.input(1, how.from), how);
    return;
  }
  const std::vector<Operand> halves = {d.temporary(Type::B16), d.temporary(Type::B16)};
  emit_conversion(d, halves[1], d.input(1, how.from), how);
  emit_conversion(d, halves[0], d.input(2, how.from), how);
  emit_pack(d, result, halves);
}

}  // namespace

void emit_integer_conversion(Decoder& d, Operand to, Type to_type, Operand from, Type from_type) {
  const uint32_t to_size = ptx::size_of(to_type);
  const uint32_t from_size = ptx::size_of(from_type);
  const Algebra algebra = to_size == from_size || (to_size == 4 && from_size == 8) ? Algebra::Copy
                          : to_size != 8 || from_size != 4                         ? Algebra::None
                          : ptx::is_signed(from_type)                              ? Algebra::WidenSigned
                                                                                   : Algebra::WidenUnsigned;
  emit_conversion(d, to, from, {to_type, from_type, {}, 0}).moves_bits(1).algebra(algebra);
}

OpcodeTable convert_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({{"cvt", decode_cvt}});
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
