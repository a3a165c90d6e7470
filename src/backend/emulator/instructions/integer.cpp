#include <algorithm>
#include <array>

#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/float_formats.hpp"
#include "backend/emulator/instructions/lanewise.hpp"
#include "backend/emulator/instructions/wide_integer.hpp"

namespace warpfuzz::emulator {
namespace {

using ptx::Type;

// clang-format off
template <class T> T add(T a, T b) { return a + b; }
template <class T> T subtract(T a, T b) { return a - b; }
template <class T> T multiply(T a, T b) { return a * b; }
template <class T> T multiply_add(T a, T b, T c) { return a * b + c; }
template <class T> T minimum(T a, T b) { return std::min(a, b); }
template <class T> T maximum(T a, T b) { return std::max(a, b); }
template <class T> Stored<T> absolute(T a) { return a < 0 ? 0 - to_stored(a) : to_stored(a); }
// clang-format on

template <class T>
Stored<Widened<T>> multiply_wide_add(T a, T b, Stored<Widened<T>> c) {
  return to_stored(multiply_wide(a, b)) + c;
}

int32_t clamp_to_32(int64_t value) {
  return static_cast<int32_t>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX));
}
int32_t add_saturating(int32_t a, int32_t b) { return clamp_to_32(int64_t{a} + b); }
int32_t subtract_saturating(int32_t a, int32_t b) { return clamp_to_32(int64_t{a} - b); }

/// PTX leaves division by zero open; hardware gives all ones.
template <class T>
Stored<T> divide(T a, T b) {
  if (b == 0) return ~Stored<T>{0};
  return std::is_signed_v<T> && b == T(-1) ? 0 - to_stored(a) : to_stored(static_cast<T>(a / b));
}

template <class T>
Stored<T> remainder(T a, T b) {
  if (b == 0) return ~Stored<T>{0};
  return std::is_signed_v<T> && b == T(-1) ? 0 : to_stored(static_cast<T>(a % b));
}

/// Quotient and remainder in 32 bits go through `double`, which is exact enough, since processors divide only
/// floating-point vectors.
template <class T>
uint32_t divide_words(T a, T b) {
  const auto as_double = [](T value) {
    // Only signed words convert in one step.
    const uint32_t bias = std::is_signed_v<T> ? 0 : 0x80000000;
    return static_cast<double>(static_cast<int32_t>(value ^ bias)) + bias;
  };
  return low_word_of(std::trunc(as_double(a) / as_double(b))) | (b == 0 ? ~0U : 0);
}

template <class T>
uint32_t remainder_of_words(T a, T b) {
  return (to_stored(a) - divide_words(a, b) * to_stored(b)) | (b == 0 ? ~0U : 0);
}

template <class T>
Stored<T> sum_of_difference(T a, T b, T c) {
  return to_stored(c) + to_stored(std::max(a, b)) - to_stored(std::min(a, b));
}

/// Extends the low `bits` of `value`.
int64_t field(uint32_t value, uint32_t bits, bool is_signed) {
  const uint32_t top = value << (32 - bits);
  return is_signed ? int64_t{static_cast<int32_t>(top) >> (32 - bits)} : int64_t{top >> (32 - bits)};
}

enum Multiply24Mode : uint8_t { Signed24 = 1, High24 = 2 };
uint32_t multiply_24(uint32_t a, uint32_t b, Mode<> mode) {
  const bool is_signed = (mode.value & Signed24) != 0;
  return static_cast<uint32_t>((field(a, 24, is_signed) * field(b, 24, is_signed)) >>
                               ((mode.value & High24) != 0 ? 16 : 0));
}

struct DotProduct {
  uint8_t terms;
  uint8_t first_byte;
  bool a_is_signed;
  bool b_is_signed;
};

uint32_t dot_product(uint32_t a, uint32_t b, uint32_t c, Mode<DotProduct> mode) {
  const DotProduct& dot = mode.value;
  const uint32_t a_bits = 32 / dot.terms;
  for (uint32_t i = 0; i < dot.terms; ++i) {
    c += static_cast<uint32_t>(field(a >> (i * a_bits), a_bits, dot.a_is_signed) *
                               field(b >> (8 * (dot.first_byte + i)), 8, dot.b_is_signed));
  }
  return c;
}

/// Applies an operation to each of the two half-words.
template <class T, auto Operation>
uint32_t on_halves(uint32_t a, uint32_t b) {
  const auto half = [&](uint32_t shift) {
    return static_cast<uint32_t>(Operation(static_cast<T>(a >> shift), static_cast<T>(b >> shift))) << shift;
  };
  return half(16) | (half(0) & 0xffff);
}

Type take_integer_type(Decoder& d) {
  const Type type = d.take_type();
  if (!ptx::is_integer(type) || ptx::size_of(type) < 2) Decoder::unsupported("its type");
  return type;
}

// A 16-bit counter must wrap in its register too, or a loop over it would never be seen to repeat.
Handler adder(Type type) {
  if (ptx::size_of(type) == 2) return lanewise<add<uint16_t>>();
  return for_storage(type, []<class T>() { return lanewise<add<T>>(); });
}

Handler subtracter(Type type) {
  if (ptx::size_of(type) == 2) return lanewise<subtract<uint16_t>>();
  return for_storage(type, []<class T>() { return lanewise<subtract<T>>(); });
}

void decode_add(Decoder& d) {
  if (d.take("cc")) return decode_carry_arithmetic(d, true);
  if (d.take_one_of({"u16x2", "s16x2"})) {
    d.emit_uniform(lanewise<on_halves<uint16_t, add<uint32_t>>>(), Type::B32, 2).flow(Flow::Carries);
    return;
  }
  const Type type = take_integer_type(d);
  if (type == Type::S32 && d.take("sat")) {
    d.emit_uniform(scalar<add_saturating>(), type, 2);
    return;
  }
  const ptx::Operand& addend = d.operand(2);
  const auto array = addend.kind == ptx::Operand::Kind::Integer && !ptx::is_signed(type)
                         ? d.context().local_array_at(d.operand(1), addend.value)
                         : std::nullopt;
  if (array) return emit_local_address(d, d.result(0, type), *array, 0);
  d.emit_uniform(adder(type), type, 2).flow(Flow::Carries).algebra(Algebra::Add);
}

void decode_sub(Decoder& d) {
  if (d.take("cc")) return decode_carry_arithmetic(d, true);
  const Type type = take_integer_type(d);
  if (type == Type::S32 && d.take("sat")) {
    d.emit_uniform(scalar<subtract_saturating>(), type, 2);
  } else {
    d.emit_uniform(subtracter(type), type, 2).flow(Flow::Carries).algebra(Algebra::Subtract);
  }
}

void decode_neg(Decoder& d) {
  const Type type = take_integer_type(d);
  d.emit(subtracter(type), {d.result(0, type)}, {d.constant(0, type), d.input(1, type)})
      .flow(Flow::Carries)
      .algebra(Algebra::Subtract);
}

void decode_wide_product(Decoder& d, Type type, bool adds) {
  const Type wide = ptx::size_of(type) == 2 ? Type::U32 : Type::U64;
  std::vector<Operand> inputs = {d.input(1, type), d.input(2, type)};
  if (adds) inputs.push_back(d.input(3, wide));
  const Handler handler = for_integer(type, [&]<class T>() -> Handler {
    if constexpr (sizeof(T) == 8) {
      return nullptr;
    } else {
      return adds ? lanewise<multiply_wide_add<T>>() : lanewise<multiply_wide<T>>();
    }
  });
  const Algebra algebra = wide == Type::U32      ? Algebra::None
                          : ptx::is_signed(type) ? Algebra::WidenSigned
                                                 : Algebra::WidenUnsigned;
  d.emit(handler, {d.result(0, wide)}, inputs).flow(Flow::Carries).algebra(algebra);
}

/// Emits `first` into a temporary and adds operand 3, for the rare fused forms.
void emit_then_add(Decoder& d, Type type, Handler first, uint32_t mode) {
  const Operand product = d.temporary(type);
  d.emit(first, {product}, {d.input(1, type), d.input(2, type)}).mode(mode).algebra(Algebra::Quotient);
  const bool saturates = type == Type::S32 && d.take("sat");
  d.emit(saturates ? scalar<add_saturating>() : adder(type), {d.result(0, type)}, {product, d.input(3, type)})
      .algebra(saturates ? Algebra::None : Algebra::Add);
}

void decode_product(Decoder& d) {
  const bool adds = d.opcode() == "mad";
  if (adds && d.take("cc")) return decode_carry_arithmetic(d, true);
  const uint32_t half = d.require_one_of({"lo", "hi", "wide"});
  const Type type = take_integer_type(d);
  if (half == 2) return decode_wide_product(d, type, adds);
  if (half == 0) {
    const Handler handler = for_storage(
        type, [&]<class T>() { return adds ? lanewise<multiply_add<T>>() : lanewise<multiply<T>>(); });
    d.emit_uniform(handler, type, adds ? 3 : 2)
        .flow(Flow::Carries)
        .algebra(adds ? Algebra::MultiplyAdd : Algebra::Multiply);
    return;
  }
  const Handler high = for_integer(type, []<class T>() { return lanewise<multiply_high<T>>(); });
  if (adds) return emit_then_add(d, type, high, 0);
  d.emit_uniform(high, type, 2).algebra(Algebra::Quotient);
}

void decode_product_24(Decoder& d) {
  const uint32_t half = d.require_one_of({"lo", "hi"}) == 1 ? High24 : 0;
  const Type type = take_integer_type(d);
  if (ptx::size_of(type) != 4) Decoder::unsupported("its type");
  const uint32_t mode = half | (ptx::is_signed(type) ? Signed24 : 0);
  if (d.opcode() == "mad24") return emit_then_add(d, type, scalar<multiply_24>(), mode);
  d.emit_uniform(scalar<multiply_24>(), type, 2).mode(mode);
}

template <class T>
Handler divider(bool gives_remainder) {
  if constexpr (sizeof(T) == 4) {
    return gives_remainder ? lanewise<remainder_of_words<T>>() : lanewise<divide_words<T>>();
  } else {
    return gives_remainder ? scalar<remainder<T>>() : scalar<divide<T>>();
  }
}

void decode_div(Decoder& d) {
  const Type type = take_integer_type(d);
  d.emit_uniform(for_integer(type, []<class T>() { return divider<T>(false); }), type, 2)
      .algebra(Algebra::Quotient);
}

void decode_rem(Decoder& d) {
  const Type type = take_integer_type(d);
  d.emit_uniform(for_integer(type, []<class T>() { return divider<T>(true); }), type, 2);
}

void decode_abs(Decoder& d) {
  const Type type = take_integer_type(d);
  d.emit_uniform(for_integer(type, []<class T>() { return lanewise<absolute<std::make_signed_t<T>>>(); }),
                 type, 1);
}

template <class T>
Handler extreme_of_halves(bool least) {
  return least ? lanewise<on_halves<T, minimum<T>>>() : lanewise<on_halves<T, maximum<T>>>();
}

void decode_extreme(Decoder& d) {
  const std::optional<uint32_t> pair = d.take_one_of({"u16x2", "s16x2"});
  const Type type = pair ? Type::B32 : take_integer_type(d);
  const auto handler = [&](bool least) {
    if (pair) return *pair == 0 ? extreme_of_halves<uint16_t>(least) : extreme_of_halves<int16_t>(least);
    return for_integer(type,
                       [&]<class T>() { return least ? lanewise<minimum<T>>() : lanewise<maximum<T>>(); });
  };
  const Operand result = d.emit_uniform(handler(d.opcode() == "min"), type, 2).results.front();
  if (d.take("relu")) d.emit(handler(false), {result}, {result, d.constant(0, type)});
}

void decode_sad(Decoder& d) {
  const Type type = take_integer_type(d);
  d.emit_uniform(for_integer(type, []<class T>() { return scalar<sum_of_difference<T>>(); }), type, 3);
}

void decode_dot_product(Decoder& d) {
  const bool is_pair = d.opcode() == "dp2a";
  const DotProduct dot{static_cast<uint8_t>(is_pair ? 2 : 4),
                       static_cast<uint8_t>(is_pair ? 2 * d.require_one_of({"lo", "hi"}) : 0),
                       d.require_one_of({"u32", "s32"}) == 1, d.require_one_of({"u32", "s32"}) == 1};
  d.emit_uniform(scalar<dot_product>(), Type::U32, 3).mode(std::bit_cast<uint32_t>(dot));
}

void decode_with_carry_in(Decoder& d) { decode_carry_arithmetic(d, d.take("cc")); }

}  // namespace

OpcodeTable integer_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({
      {"add", decode_add},
      {"sub", decode_sub},
      {"neg", decode_neg},
      {"mul", decode_product},
      {"mad", decode_product},
      {"mul24", decode_product_24},
      {"mad24", decode_product_24},
      {"div", decode_div},
      {"rem", decode_rem},
      {"abs", decode_abs},
      {"min", decode_extreme},
      {"max", decode_extreme},
      {"sad", decode_sad},
      {"dp4a", decode_dot_product},
      {"dp2a", decode_dot_product},
      {"addc", decode_with_carry_in},
      {"subc", decode_with_carry_in},
      {"madc", decode_with_carry_in},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
