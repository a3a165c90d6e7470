#include <algorithm>
#include <array>

#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/float_formats.hpp"
#include "backend/emulator/instructions/memory_modifiers.hpp"
#include "backend/emulator/vectorised.hpp"

/// `atom` and `red`. Their `mode` is an `AtomicMode`.
namespace warpfuzz::emulator {
namespace {

using ptx::Type;

/// The new value, from the old one and the operand. `global` tells the state space.
template <class T>
using Update = T (*)(T old, T given, bool global);

// clang-format off
template <class T> T add(T old, T given, bool /*global*/) { return old + given; }
template <class T> T bit_and(T old, T given, bool /*global*/) { return old & given; }
template <class T> T bit_or(T old, T given, bool /*global*/) { return old | given; }
template <class T> T bit_xor(T old, T given, bool /*global*/) { return old ^ given; }
template <class T> T exchange(T /*old*/, T given, bool /*global*/) { return given; }
template <class T> T increment(T old, T limit, bool /*global*/) { return old >= limit ? 0 : old + 1; }
template <class T> T decrement(T old, T limit, bool /*global*/) { return old == 0 || old > limit ? limit : old - 1; }
template <class T, class As> T minimum(T old, T given, bool /*global*/) { return std::min<As>(old, given); }
template <class T, class As> T maximum(T old, T given, bool /*global*/) { return std::max<As>(old, given); }
// clang-format on

/// Global memory's adders flush subnormals, and shared memory's do not.
uint32_t add_single(uint32_t old, uint32_t given, bool global) {
  const auto flushed = [&](float value) { return global ? flush_subnormal(value) : value; };
  return to_stored(canonical(flushed(flushed(from_stored<float>(old)) + flushed(from_stored<float>(given)))));
}

/// Global memory's adders pass a NaN on untouched.
uint64_t add_double(uint64_t old, uint64_t given, bool global) {
  if (global && std::isnan(from_stored<double>(given))) return given;
  if (global && std::isnan(from_stored<double>(old))) return old;
  return to_stored(from_stored<double>(old) + from_stored<double>(given));
}

template <class T, Type Half, double (*Combine)(double, double)>
T on_halves(T old, T given, bool /*global*/) {
  const FloatFormat format = format_of(Half);
  uint32_t result = 0;
  for (uint32_t shift = 0; shift < 8 * sizeof(T); shift += 16) {
    result |= narrow(Combine(widen(old >> shift, format), widen(given >> shift, format)), format) << shift;
  }
  return static_cast<T>(result);
}

/// If it `Compares`, the first operand must equal the old value for the second to be stored.
template <class T, Update<T> Apply, bool Compares>
void update(Warp& warp, const Instruction& in, LaneMask lanes) {
  const Stored<T>* expected = warp.values<T>(in.inputs[1]);
  const Stored<T>* given = warp.values<T>(in.inputs[in.input_count - 1]);
  Lanes<Stored<T>> unwanted;
  Stored<T>* const results = in.result_count != 0 ? warp.values<T>(in.results[0]) : unwanted.data();
  for (Access access(warp, in, lanes); access.next();) {
    std::byte* const data = access.page->data;
    const bool is_global = access.space == ptx::Space::Global;
    LaneMask failed = 0;
    LaneMask changed = 0;
    for (const uint32_t lane : each_lane(access.lanes)) {
      T& word = *reinterpret_cast<T*>(data + access.offsets[lane]);
      const T old = word;
      if (!Compares || old == static_cast<T>(expected[lane])) {
        const T updated = Apply(old, static_cast<T>(given[lane]), is_global);
        word = updated;
        changed |= LaneMask{updated != old} << lane;
      } else {
        failed |= kLaneBit[lane];
      }
      results[lane] = old;
    }
    finish_atomic(access, access.lanes & ~failed, changed);
  }
}

template <class T, Update<T> Apply, bool Compares = false>
Handler updater_for() {
  return vectorised<update<T, Apply, Compares>>();
}

enum Operation : uint8_t {
  Add,
  Exchange,
  CompareAndSwap,
  And,
  Or,
  Xor,
  Increment,
  Decrement,
  Minimum,
  Maximum
};

template <class T>
Handler integer_updater(uint32_t operation, bool is_signed) {
  using Signed = std::make_signed_t<T>;
  const std::array<Handler, 10> handlers = {
      updater_for<T, add<T>>(),
      updater_for<T, exchange<T>>(),
      updater_for<T, exchange<T>, true>(),
      updater_for<T, bit_and<T>>(),
      updater_for<T, bit_or<T>>(),
      updater_for<T, bit_xor<T>>(),
      updater_for<T, increment<T>>(),
      updater_for<T, decrement<T>>(),
      is_signed ? updater_for<T, minimum<T, Signed>>() : updater_for<T, minimum<T, T>>(),
      is_signed ? updater_for<T, maximum<T, Signed>>() : updater_for<T, maximum<T, T>>()};
  return handlers.at(operation);
}

template <class T, Type Half>
Handler half_updater(uint32_t operation) {
  switch (operation) {
    case Add: return updater_for<T, on_halves<T, Half, add_to_odd>>();
    case Minimum: return updater_for<T, on_halves<T, Half, float_minimum<double>>>();
    case Maximum: return updater_for<T, on_halves<T, Half, float_maximum<double>>>();
    default: return nullptr;
  }
}

Handler float_updater(uint32_t operation, Type type) {
  switch (type) {
    case Type::F16: return half_updater<uint16_t, Type::F16>(operation);
    case Type::BF16: return half_updater<uint16_t, Type::BF16>(operation);
    case Type::F16x2: return half_updater<uint32_t, Type::F16>(operation);
    case Type::BF16x2: return half_updater<uint32_t, Type::BF16>(operation);
    case Type::F32: return operation == Add ? updater_for<uint32_t, add_single>() : Handler{};
    case Type::F64: return operation == Add ? updater_for<uint64_t, add_double>() : Handler{};
    default: return nullptr;
  }
}

Handler updater(uint32_t operation, Type type) {
  if (ptx::is_float(type)) return float_updater(operation, type);
  switch (ptx::size_of(type)) {
    case 2:
      return operation == CompareAndSwap ? updater_for<uint16_t, exchange<uint16_t>, true>() : Handler{};
    case 4: return integer_updater<uint32_t>(operation, ptx::is_signed(type));
    case 8: return integer_updater<uint64_t>(operation, ptx::is_signed(type));
    default: return nullptr;
  }
}

/// Each element of a vector is updated on its own.
void emit_vector_update(Decoder& d, Handler handler, MemoryUse use, Type type, size_t elements) {
  const size_t address = use.reads ? 1 : 0;
  const std::vector<Operand> values = d.input_list(address + 1, type);
  const std::vector<Operand> results = use.reads ? d.result_list(0, type) : values;
  if (values.size() != elements || results.size() != elements) Decoder::unsupported("its operands");
  std::vector<Operand> old;
  for (size_t i = 0; i < elements; ++i) {
    if (use.reads) old.push_back(d.temporary(type));
    emit_access(d, handler, use, address, use.reads ? std::vector{old.back()} : old, {values[i]})
        .instruction.immediate += i * use.bytes;
  }
  for (size_t i = 0; i < old.size(); ++i) emit_pack(d, results[i], {old[i]});
}

void decode_atomic(Decoder& d) {
  const size_t address = d.opcode() == "atom" ? 1 : 0;
  const uint32_t operation =
      d.require_one_of({"add", "exch", "cas", "and", "or", "xor", "inc", "dec", "min", "max"});
  MemoryUse use = take_memory_use(d, address + 2);
  const Type type = d.take_type();
  d.take("noftz");
  use.bytes = ptx::size_of(type);
  use.strong = use.is_atomic = use.writes = true;
  use.reads = address != 0;
  if (const auto vector = d.take_one_of({"v2", "v4", "v8"}))
    return emit_vector_update(d, updater(operation, type), use, type, size_t{2} << *vector);
  std::vector<Operand> values = {d.input(address + 1, type)};
  if (operation == CompareAndSwap) values.push_back(d.input(address + 2, type));
  const ptx::Operand& given = d.operand(address + 1);
  use.polls = use.reads && (operation == Add || operation == Or) &&
              given.kind == ptx::Operand::Kind::Integer && given.value == 0;
  emit_access(d, updater(operation, type), use, address,
              use.reads ? std::vector{d.result(0, type)} : std::vector<Operand>(), values)
      .mode(static_cast<uint32_t>(operation == Exchange ? AtomicMode::Replaces
                                  : operation == And    ? AtomicMode::And
                                  : operation == Or     ? AtomicMode::Or
                                                        : AtomicMode::Computes))
      .may_add_pointer = true;
}

}  // namespace

OpcodeTable atomic_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({{"atom", decode_atomic}, {"red", decode_atomic}});
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
