#include <algorithm>
#include <array>
#include <bit>

#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/lanewise.hpp"
#include "backend/emulator/instructions/wide_integer.hpp"

namespace warpfuzz::emulator {
namespace {

using ptx::Type;

// clang-format off
template <class T> T bit_and(T a, T b) { return a & b; }
template <class T> T bit_or(T a, T b) { return a | b; }
template <class T> T bit_xor(T a, T b) { return a ^ b; }
template <class T> T logical_not(T a) { return a == 0 ? 1 : 0; }
template <class T> uint32_t count_ones(T a) { return std::popcount(a); }
template <class T> uint32_t count_leading_zeros(T a) { return std::countl_zero(a); }
// clang-format on

template <LaneMask (*Operation)(LaneMask, LaneMask)>
void combine_predicates(Warp& warp, const Instruction& in, LaneMask lanes) {
  warp.set_predicate(in.results[0], Operation(warp.predicate(in.inputs[0]), warp.predicate(in.inputs[1])),
                     lanes);
}

uint32_t look_up_bits(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
#pragma GCC unroll 8
  for (uint32_t row = 0; row < 8; ++row) {
    result |= (0 - (table >> row & 1)) & ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) &
              ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

template <class T>
T shift_left(T a, uint32_t count) {
  return (a << (T{count} % kBitsOf<T>)) & (count < kBitsOf<T> ? ~T{0} : 0);
}

template <class T>
Stored<T> shift_right(T a, uint32_t count) {
  using Wide = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<Stored<T>>, Stored<T>>;
  const Stored<T> shifted = Wide{a} >> Stored<T>{std::min(count, kBitsOf<T> - 1)};
  return shifted & (std::is_signed_v<T> || count < kBitsOf<T> ? ~Stored<T>{0} : 0);
}

/// `mode` is the largest count: 31 to wrap, 32 to clamp.
uint32_t funnel_count(uint32_t count, Mode<> mode) {
  return std::min(mode.value == 31 ? count & 31 : count, 32U);
}
uint32_t funnel_left(uint32_t low, uint32_t high, uint32_t count, Mode<> mode) {
  return shift_left(high, funnel_count(count, mode)) | shift_right(low, 32 - funnel_count(count, mode));
}
uint32_t funnel_right(uint32_t low, uint32_t high, uint32_t count, Mode<> mode) {
  return shift_right(low, funnel_count(count, mode)) | shift_left(high, 32 - funnel_count(count, mode));
}

template <class T>
T reverse_bits(T a) {
#pragma GCC unroll 6
  for (uint32_t step = 1; step < kBitsOf<T>; step *= 2) {
    const T low_halves = ~T{0} / ((T{1} << step) + 1);
    a = (a & low_halves) << step | (a >> step & low_halves);
  }
  return a;
}

template <class T>
uint32_t find_top_bit(T a, Mode<> as_shift) {
  const auto magnitude =
      static_cast<std::make_unsigned_t<T>>(std::is_signed_v<T> && a >> (kBitsOf<T> - 1) != 0 ? ~a : a);
  if (magnitude == 0) return ~0U;
  return as_shift.value != 0 ? std::countl_zero(magnitude) : std::bit_width(magnitude) - 1;
}

/// PTX allows positions and lengths up to 255. Hardware ignores their upper bits for 32-bit values alone.
template <class T>
constexpr uint32_t kFieldCountBits = sizeof(T) == 8 ? ~0U : 0xff;

template <class T>
T extract_field(T a, uint32_t position, uint32_t length) {
  position &= kFieldCountBits<T>;
  length &= kFieldCountBits<T>;
  const uint32_t spare = kBitsOf<T> - std::min(length, kBitsOf<T>);
  return shift_right(static_cast<T>(shift_left(shift_right(a, position), spare)), spare);
}

template <class T>
T insert_field(T field, T into, uint32_t position, uint32_t length) {
  position &= kFieldCountBits<T>;
  const T mask = shift_left(static_cast<T>(low_bits(length & kFieldCountBits<T>)), position);
  return (into & ~mask) | (shift_left(field, position) & mask);
}

uint32_t bit_mask(uint32_t position, uint32_t length, Mode<> mode) {
  return shift_left(static_cast<uint32_t>(low_bits(funnel_count(length, mode))),
                    funnel_count(position, mode));
}

template <class T>
T extend_from(T a, uint32_t length, Mode<> mode) {
  return extract_field(a, 0, funnel_count(length, mode));
}

/// The position of the `offset`th set bit from `base`: upwards if that is positive, downwards if negative.
uint32_t find_nth_set(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0) return base < 32 && has_lane(mask, base) ? base : ~0U;
  int64_t left = std::abs(int64_t{offset});
  for (uint32_t position = base; position < 32; position += offset > 0 ? 1 : ~0U) {
    if (has_lane(mask, position) && --left == 0) return position;
  }
  return ~0U;
}

uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selectors) {
  uint32_t result = 0;
#pragma GCC unroll 4
  for (uint32_t i = 0; i < 4; ++i) {
    const uint32_t selector = selectors >> (4 * i);
    const uint32_t byte = ((selector & 4) != 0 ? high : low) >> (8 * (selector & 3)) & 0xff;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << (8 * i);
  }
  return result;
}

/// In the order f4e, b4e, rc8, ecl, ecr, rc16.
uint32_t permute_in_mode(uint32_t low, uint32_t high, uint32_t selector, Mode<> mode) {
  constexpr std::array<std::array<uint32_t, 4>, 6> kSelectors = {{{0x3210, 0x4321, 0x5432, 0x6543},
                                                                  {0x5670, 0x6701, 0x7012, 0x0123},
                                                                  {0x0000, 0x1111, 0x2222, 0x3333},
                                                                  {0x3210, 0x3211, 0x3222, 0x3333},
                                                                  {0x0000, 0x1110, 0x2210, 0x3210},
                                                                  {0x1010, 0x3232, 0x1010, 0x3232}}};
  return permute_bytes(low, high, kSelectors[mode.value][selector & 3]);
}

Type take_word_type(Decoder& d, uint32_t largest_size = 8) {
  const Type type = d.take_type();
  if (ptx::size_of(type) < 4 || ptx::size_of(type) > largest_size) Decoder::unsupported("its type");
  return type;
}

uint32_t take_count_limit(Decoder& d) { return 31 + d.require_one_of({"wrap", "clamp"}); }

void decode_logic(Decoder& d) {
  const Type type = d.take_type();
  const Operand right = d.opcode() == "not" ? d.constant(~uint64_t{0}, type) : d.input(2, type);
  emit_logic(d,
             d.opcode() == "and"  ? 0
             : d.opcode() == "or" ? 1
                                  : 2,
             d.result(0, type), d.input(1, type), right);
}

void decode_cnot(Decoder& d) {
  const Type type = d.take_type();
  d.emit_uniform(for_integer(type, []<class T>() { return scalar<logical_not<T>>(); }), type, 1);
}

void decode_lop3(Decoder& d) {
  d.emit_uniform(lanewise<look_up_bits>(), take_word_type(d, 4), 4).flow(Flow::Xor);
}

void decode_shift(Decoder& d) {
  const Type type = d.take_type();
  const bool left = d.opcode() == "shl";
  const Handler handler = left ? for_storage(type, []<class T>() { return lanewise<shift_left<T>>(); })
                               : for_integer(type, []<class T>() { return lanewise<shift_right<T>>(); });
  d.emit(handler, {d.result(0, type)}, {d.input(1, type), d.input(2, Type::U32)})
      .moves_bits(1)
      .algebra(left ? Algebra::ShiftLeft : Algebra::Quotient);
}

void decode_shf(Decoder& d) {
  const Handler handler =
      d.require_one_of({"l", "r"}) == 0 ? lanewise<funnel_left>() : lanewise<funnel_right>();
  d.emit_uniform(handler, take_word_type(d, 4), 3).mode(take_count_limit(d)).moves_bits(2);
}

void decode_count(Decoder& d) {
  const Type type = take_word_type(d);
  const Handler handler = for_storage(type, [&]<class T>() {
    return d.opcode() == "popc" ? lanewise<count_ones<T>>() : lanewise<count_leading_zeros<T>>();
  });
  d.emit(handler, {d.result(0, Type::U32)}, {d.input(1, type)});
}

void decode_bfind(Decoder& d) {
  const Type type = take_word_type(d);
  d.emit(for_integer(type, []<class T>() { return scalar<find_top_bit<T>>(); }), {d.result(0, Type::U32)},
         {d.input(1, type)})
      .mode(d.take("shiftamt") ? 1 : 0);
}

void decode_brev(Decoder& d) {
  const Type type = take_word_type(d);
  d.emit_uniform(for_storage(type, []<class T>() { return lanewise<reverse_bits<T>>(); }), type, 1)
      .moves_bits(1);
}

void decode_bfe(Decoder& d) {
  const Type type = take_word_type(d);
  d.emit(for_integer(type, []<class T>() { return lanewise<extract_field<T>>(); }), {d.result(0, type)},
         {d.input(1, type), d.input(2, Type::U32), d.input(3, Type::U32)})
      .moves_bits(1);
}

void decode_bfi(Decoder& d) {
  const Type type = take_word_type(d);
  d.emit(for_storage(type, []<class T>() { return lanewise<insert_field<T>>(); }), {d.result(0, type)},
         {d.input(1, type), d.input(2, type), d.input(3, Type::U32), d.input(4, Type::U32)})
      .moves_bits(2);
}

void decode_bmsk(Decoder& d) {
  d.emit_uniform(scalar<bit_mask>(), take_word_type(d, 4), 2).mode(take_count_limit(d));
}

void decode_szext(Decoder& d) {
  const Type type = take_word_type(d, 4);
  const Handler handler =
      ptx::is_signed(type) ? scalar<extend_from<int32_t>>() : scalar<extend_from<uint32_t>>();
  d.emit_uniform(handler, type, 2).mode(take_count_limit(d)).moves_bits(1);
}

void decode_fns(Decoder& d) { d.emit_uniform(scalar<find_nth_set>(), take_word_type(d, 4), 3); }

void decode_prmt(Decoder& d) {
  const std::optional<uint32_t> mode = d.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  d.emit_uniform(mode ? scalar<permute_in_mode>() : lanewise<permute_bytes>(), take_word_type(d, 4), 3)
      .mode(mode.value_or(0))
      .moves_bits(2);
}

}  // namespace

void emit_logic(Decoder& d, uint32_t operation, Operand to, Operand left, Operand right) {
  const auto pick = []<class T>() {
    return std::array{lanewise<bit_and<T>>(), lanewise<bit_or<T>>(), lanewise<bit_xor<T>>()};
  };
  const std::array<Handler, 3> handlers =
      to.is_predicate() ? std::array<Handler, 3>{combine_predicates<bit_and>, combine_predicates<bit_or>,
                                                 combine_predicates<bit_xor>}
      : to.is_wide()    ? pick.operator()<uint64_t>()
                        : pick.operator()<uint32_t>();
  d.emit(handlers.at(operation), {to}, {left, right})
      .flow(std::array{Flow::And, Flow::Or, Flow::Xor}.at(operation))
      .algebra(std::array{Algebra::Mask, Algebra::Add, Algebra::None}.at(operation));
}

OpcodeTable bit_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({
      {"and", decode_logic},   {"or", decode_logic},   {"xor", decode_logic}, {"not", decode_logic},
      {"cnot", decode_cnot},   {"lop3", decode_lop3},  {"shl", decode_shift}, {"shr", decode_shift},
      {"shf", decode_shf},     {"popc", decode_count}, {"clz", decode_count}, {"bfind", decode_bfind},
      {"brev", decode_brev},   {"bfe", decode_bfe},    {"bfi", decode_bfi},   {"bmsk", decode_bmsk},
      {"szext", decode_szext}, {"fns", decode_fns},    {"prmt", decode_prmt},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
