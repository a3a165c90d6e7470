#include "backend/emulator/instructions/atomic.hpp"

#include <algorithm>
#include <array>

#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/float_formats.hpp"
#include "backend/emulator/instructions/mbarrier.hpp"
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

uint32_t add_keeping_subnormals(uint32_t old, uint32_t given, bool /*global*/) {
  return add_single(old, given, false);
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

template <class T, Update<T> Apply>
void reduce_elements(std::byte* elements, const std::byte* given, uint32_t bytes, bool is_global) {
  for (uint32_t index = 0; index < bytes / sizeof(T); ++index) {
    T& element = reinterpret_cast<T*>(elements)[index];
    element = Apply(element, reinterpret_cast<const T*>(given)[index], is_global);
  }
}

/// One operation on one type, for a warp's lanes and for a bulk copy.
struct Updater {
  Handler handler = nullptr;
  Reducer reducer = nullptr;
};

template <class T, Update<T> Apply, bool Compares = false>
Updater updater_for() {
  return {vectorised<update<T, Apply, Compares>>(), reduce_elements<T, Apply>};
}

using enum AtomicOperation;

template <class T>
Updater integer_updater(AtomicOperation operation, bool is_signed) {
  using Signed = std::make_signed_t<T>;
  const std::array<Updater, 10> updaters = {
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
  return updaters.at(static_cast<size_t>(operation));
}

template <class T, Type Half>
Updater half_updater(AtomicOperation operation) {
  switch (operation) {
    case Add: return updater_for<T, on_halves<T, Half, add_to_odd>>();
    case Minimum: return updater_for<T, on_halves<T, Half, float_minimum<double>>>();
    case Maximum: return updater_for<T, on_halves<T, Half, float_maximum<double>>>();
    default: return {};
  }
}

Updater float_updater(AtomicOperation operation, Type type) {
  switch (type) {
    case Type::F16: return half_updater<uint16_t, Type::F16>(operation);
    case Type::BF16: return half_updater<uint16_t, Type::BF16>(operation);
    case Type::F16x2: return half_updater<uint32_t, Type::F16>(operation);
    case Type::BF16x2: return half_updater<uint32_t, Type::BF16>(operation);
    case Type::F32: return operation == Add ? updater_for<uint32_t, add_single>() : Updater{};
    case Type::F64: return operation == Add ? updater_for<uint64_t, add_double>() : Updater{};
    default: return {};
  }
}

Updater updater(AtomicOperation operation, Type type) {
  if (ptx::is_float(type)) return float_updater(operation, type);
  switch (ptx::size_of(type)) {
    case 2:
      return operation == CompareAndSwap ? updater_for<uint16_t, exchange<uint16_t>, true>() : Updater{};
    case 4: return integer_updater<uint32_t>(operation, ptx::is_signed(type));
    case 8: return integer_updater<uint64_t>(operation, ptx::is_signed(type));
    default: return {};
  }
}

/// Every value comes as two halves. The last two inputs are stored, if any two before them equal the old
/// value.
void exchange_128_bits(Warp& warp, const Instruction& in, LaneMask lanes) {
  using Halves = std::array<uint64_t, 2>;
  for (Access access(warp, in, lanes); access.next();) {
    LaneMask stored = 0;
    LaneMask changed = 0;
    for (const uint32_t lane : each_lane(access.lanes)) {
      const auto input = [&](uint32_t first) {
        return Halves{warp.value(in.inputs[first], lane), warp.value(in.inputs[first + 1], lane)};
      };
      const auto old = access.load<Halves>(lane);
      if (in.input_count == 3 || old == input(1)) {
        stored |= kLaneBit[lane];
        changed |= access.store(lane, 0, input(in.input_count - 2)) ? kLaneBit[lane] : 0;
      }
      for (size_t half = 0; half < old.size(); ++half) warp.set_value(in.results[half], lane, old[half]);
    }
    finish_atomic(access, stored, changed);
  }
}

void emit_exchange_of_128_bits(Decoder& d, AtomicOperation operation, MemoryUse use) {
  if (!use.reads || (operation != Exchange && operation != CompareAndSwap)) Decoder::unsupported("its type");
  std::vector<Operand> values = d.halves(2);
  if (operation == CompareAndSwap) std::ranges::copy(d.halves(3), std::back_inserter(values));
  use.bytes = 16;
  emit_access(d, exchange_128_bits, use, 1, d.halves(0), values)
      .mode(static_cast<uint32_t>(AtomicMode::Replaces));
}

/// It holds an access to its bounds and its alignment, and does no more.
void probe(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (Access access(warp, in, lanes); access.next();) {
  }
}

/// Each element of a vector is updated on its own, but the whole must be aligned, and lie in global memory.
void emit_vector_update(Decoder& d, Handler handler, MemoryUse use, Type type, size_t elements) {
  const size_t address = use.reads ? 1 : 0;
  const std::vector<Operand> values = d.input_list(address + 1, type);
  const std::vector<Operand> results = use.reads ? d.result_list(0, type) : values;
  if (values.size() != elements || results.size() != elements) Decoder::unsupported("its operands");
  use.space = ptx::Space::Global;
  MemoryUse whole = use;
  whole.bytes *= elements;
  emit_access(d, probe, whole, address, {}, {});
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
  const AtomicOperation operation = take_atomic_operation(d);
  const bool is_asynchronous = address == 0 && d.take("async");
  MemoryUse use = take_memory_use(d, address + (operation == CompareAndSwap ? 3 : 2));
  use.strong = use.is_atomic = use.writes = true;
  use.reads = address != 0;
  if (d.take("b128")) return emit_exchange_of_128_bits(d, operation, use);
  const Type type = d.take_type();
  d.take("noftz");
  use.bytes = ptx::size_of(type);
  if (is_asynchronous) use.agent = Agent::Copy;
  if (const auto vector = d.take_one_of({"v2", "v4", "v8"}))
    return emit_vector_update(d, updater(operation, type).handler, use, type, size_t{2} << *vector);
  std::vector<Operand> values = {d.input(address + 1, type)};
  if (operation == CompareAndSwap) values.push_back(d.input(address + 2, type));
  const ptx::Operand& given = d.operand(address + 1);
  use.polls = use.reads && (operation == Add || operation == Or) &&
              given.kind == ptx::Operand::Kind::Integer && given.value == 0;
  emit_access(d, updater(operation, type).handler, use, address,
              use.reads ? std::vector{d.result(0, type)} : std::vector<Operand>(), values)
      .mode(static_cast<uint32_t>(operation == Exchange ? AtomicMode::Replaces
                                  : operation == And    ? AtomicMode::And
                                  : operation == Or     ? AtomicMode::Or
                                                        : AtomicMode::Computes))
      .may_add_pointer = true;
  if (is_asynchronous) emit_delivery(d, 2, use.space, use.bytes);
}

}  // namespace

AtomicOperation take_atomic_operation(Decoder& d) {
  return static_cast<AtomicOperation>(
      d.require_one_of({"add", "exch", "cas", "and", "or", "xor", "inc", "dec", "min", "max"}));
}

Reducer reducer_for(AtomicOperation operation, Type type, bool flushes) {
  if (operation == Add && type == Type::F32 && !flushes)
    return reduce_elements<uint32_t, add_keeping_subnormals>;
  return updater(operation, type).reducer;
}

OpcodeTable atomic_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({{"atom", decode_atomic}, {"red", decode_atomic}});
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
