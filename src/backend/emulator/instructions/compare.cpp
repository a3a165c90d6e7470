#include <array>

#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/float_formats.hpp"
#include "backend/emulator/instructions/lanewise.hpp"

namespace warpfuzz::emulator {
namespace {

using ptx::Type;

/// Every comparison is one of these, perhaps with its operands swapped or its result inverted.
enum class Test : uint8_t { Equal, Less, LessOrEqual, LessOrGreater, Unordered };

struct Relation {
  Test test;
  bool swaps;
  bool inverts;
};

template <class T, Test Which>
void compare(Warp& warp, const Instruction& in, LaneMask lanes) {
  const LaneReader<T> a(warp, in, 0);
  const LaneReader<T> b(warp, in, 1);
  const LaneMask truth = lanes_where([&](uint32_t lane) -> bool {
    if constexpr (Which == Test::Equal) return a[lane] == b[lane];
    if constexpr (Which == Test::Less) return a[lane] < b[lane];
    if constexpr (Which == Test::LessOrEqual) return a[lane] <= b[lane];
    if constexpr (Which == Test::LessOrGreater) return std::islessgreater(a[lane], b[lane]);
    if constexpr (Which == Test::Unordered) return std::isunordered(a[lane], b[lane]);
  });
  warp.set_predicate(in.results[0], truth ^ in.mode, lanes);
}

template <class T>
Handler float_comparer(Test test) {
  switch (test) {
    case Test::Equal: return vectorised<compare<T, Test::Equal>>();
    case Test::Less: return vectorised<compare<T, Test::Less>>();
    case Test::LessOrEqual: return vectorised<compare<T, Test::LessOrEqual>>();
    case Test::LessOrGreater: return vectorised<compare<T, Test::LessOrGreater>>();
    default: return vectorised<compare<T, Test::Unordered>>();
  }
}

Relation take_float_relation(Decoder& d) {
  constexpr auto kRelations = std::to_array<Relation>({
      {Test::Equal, false, false},
      {Test::LessOrGreater, false, false},
      {Test::Less, false, false},
      {Test::LessOrEqual, false, false},
      {Test::Less, true, false},
      {Test::LessOrEqual, true, false},
      {Test::LessOrGreater, false, true},
      {Test::Equal, false, true},
      {Test::LessOrEqual, true, true},
      {Test::Less, true, true},
      {Test::LessOrEqual, false, true},
      {Test::Less, false, true},
      {Test::Unordered, false, true},
      {Test::Unordered, false, false},
  });
  return kRelations.at(d.require_one_of(
      {"eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan"}));
}

Relation take_integer_relation(Decoder& d) {
  constexpr auto kRelations = std::to_array<Relation>({
      {Test::Equal, false, false},
      {Test::Equal, false, true},
      {Test::Less, false, false},
      {Test::Less, true, true},
      {Test::Less, true, false},
      {Test::Less, false, true},
  });
  const uint32_t index = d.require_one_of({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"});
  return kRelations.at(index < kRelations.size() ? index : index - 4);
}

struct Widening {
  Type type;
  uint8_t shift;
  uint16_t flushes;
};

float widen_element(uint32_t bits, Mode<Widening> mode) {
  const FloatFormat format = format_of(mode.value.type);
  bits >>= mode.value.shift;
  return static_cast<float>(widen(mode.value.flushes != 0 ? format.flushed(bits) : bits, format));
}

bool is_pair(Type type) { return type == Type::F16x2 || type == Type::BF16x2; }

/// The comparison of operands 1 and 2 that `set` and `setp` share, combined with operand 3 if there is one.
class Condition {
 public:
  Condition(Decoder& d, Type type)
      : d_(d),
        type_(type),
        relation_(ptx::is_float(type) ? take_float_relation(d) : take_integer_relation(d)),
        combiner_(d.take_one_of({"and", "or", "xor"})),
        flushes_(ptx::is_float(type) && d.take("ftz")) {}

  /// `element` picks a half of a pair.
  void emit(Operand to, uint32_t element, bool inverted) {
    const Operand plain = combiner_ ? d_.temporary(Type::Pred) : to;
    std::vector<Operand> inputs = {side(1, element), side(2, element)};
    if (relation_.swaps) std::swap(inputs[0], inputs[1]);
    d_.emit(handler(), {plain}, inputs)
        .mode(relation_.inverts != inverted ? kAllLanes : 0)
        .immediate(static_cast<uint64_t>(integer_test()))
        .compares_integers = ptx::is_integer(type_);
    if (combiner_) emit_logic(d_, *combiner_, to, plain, d_.input(3, Type::Pred));
  }

 private:
  Operand side(size_t position, uint32_t element) {
    const Operand given = d_.input(position, type_);
    if (!ptx::is_float(type_) || type_ == Type::F64 || (type_ == Type::F32 && !flushes_)) return given;
    const Operand single = d_.temporary(Type::F32);
    const Widening widening{type_, static_cast<uint8_t>(16 * element),
                            static_cast<uint16_t>(flushes_ ? 1 : 0)};
    d_.emit(type_ == Type::F32 ? lanewise<flush_subnormal>() : scalar<widen_element>(), {single}, {given})
        .mode(std::bit_cast<uint32_t>(widening));
    return single;
  }

  IntegerTest integer_test() const {
    if (relation_.test == Test::Equal) return IntegerTest::Equal;
    return ptx::is_signed(type_) ? IntegerTest::SignedLess : IntegerTest::UnsignedLess;
  }

  Handler handler() const {
    if (type_ == Type::F64) return float_comparer<double>(relation_.test);
    if (ptx::is_float(type_)) return float_comparer<float>(relation_.test);
    return for_integer(type_, [&]<class T>() {
      return relation_.test == Test::Equal ? vectorised<compare<std::make_unsigned_t<T>, Test::Equal>>()
                                           : vectorised<compare<T, Test::Less>>();
    });
  }

  Decoder& d_;
  Type type_;
  Relation relation_;
  std::optional<uint32_t> combiner_;
  bool flushes_;
};

void decode_setp(Decoder& d) {
  const Type type = d.take_type();
  Condition condition(d, type);
  const std::vector<Operand> results = d.result_list(0, Type::Pred);
  if (results.size() == 1) return condition.emit(results[0], 0, false);
  if (results.size() != 2) Decoder::unsupported("its results");
  // The first result may be the combined predicate too, so it is written last.
  const Operand second = d.temporary(Type::Pred);
  condition.emit(second, is_pair(type) ? 1 : 0, !is_pair(type));
  condition.emit(results[0], 0, false);
  emit_logic(d, 0, results[1], second, kTrue);
}

uint64_t truth_value(Type type) { return ptx::is_float(type) ? narrow(1, format_of(type)) : ~uint64_t{0}; }

void decode_set(Decoder& d) {
  const Type result_type = d.take_type();
  const Type type = d.take_type();
  Condition condition(d, type);
  const Type element_type = is_pair(type) ? Type::B16 : result_type;
  const Operand result = d.result(0, result_type);
  std::vector<Operand> elements;
  for (uint32_t element = 0; element < (is_pair(type) ? 2U : 1U); ++element) {
    const Operand truth = d.temporary(Type::Pred);
    condition.emit(truth, element, false);
    elements.push_back(is_pair(type) ? d.temporary(element_type) : result);
    emit_select(d, elements.back(), d.constant(truth_value(result_type), element_type),
                d.constant(0, element_type), truth);
  }
  if (is_pair(type)) emit_pack(d, result, elements);
}

template <class T>
T select(T if_true, T if_false, bool condition) {
  return if_false ^ ((if_true ^ if_false) & (condition ? ~T{0} : 0));
}

void decode_selp(Decoder& d) {
  const Type type = d.take_type();
  if (type == Type::Pred) Decoder::unsupported("its type");
  emit_select(d, d.result(0, type), d.input(1, type), d.input(2, type), d.input(3, Type::Pred));
}

bool is_not_negative(int32_t a) { return a >= 0; }
bool float_is_not_negative(float a, Mode<> flushes) {
  return (flushes.value != 0 ? flush_subnormal(a) : a) >= 0;
}

void decode_slct(Decoder& d) {
  const Type type = d.take_type();
  if (type == Type::Pred) Decoder::unsupported("its type");
  const bool by_float = d.require_one_of({"s32", "f32"}) == 1;
  const Operand first = d.temporary(Type::Pred);
  d.emit(by_float ? scalar<float_is_not_negative>() : scalar<is_not_negative>(), {first},
         {d.input(3, by_float ? Type::F32 : Type::S32)})
      .mode(d.take("ftz") ? 1 : 0);
  emit_select(d, d.result(0, type), d.input(1, type), d.input(2, type), first);
}

}  // namespace

void emit_select(Decoder& d, Operand to, Operand if_true, Operand if_false, Operand condition) {
  d.emit(to.is_wide() ? lanewise<select<uint64_t>>() : lanewise<select<uint32_t>>(), {to},
         {if_true, if_false, condition})
      .flow(Flow::Selects)
      .algebra(Algebra::Select);
}

OpcodeTable compare_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({
      {"setp", decode_setp},
      {"set", decode_set},
      {"selp", decode_selp},
      {"slct", decode_slct},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
