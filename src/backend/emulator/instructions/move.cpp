#include <array>

#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/lanewise.hpp"

/// Moving and packing registers, and making addresses.
namespace warpfuzz::emulator {
namespace {

using ptx::Space;
using ptx::Type;

template <class T>
T identity(T value) {
  return value;
}

template <class Whole>
void pack(Warp& warp, const Instruction& in, LaneMask lanes) {
  Lanes<Whole> whole{};
  for (uint32_t i = 0; i < in.input_count; ++i) {
    const auto add = [&](const auto* part) {
      const auto bits = static_cast<Whole>(in.inputs[i].value_bits());
      const uint32_t shift = 8 * i * in.inputs[i].bytes;
      for (uint32_t lane = 0; lane < kWarpSize; ++lane)
        whole[lane] |= static_cast<Whole>(part[lane] & bits) << shift;
    };
    in.inputs[i].is_wide() ? add(warp.values<uint64_t>(in.inputs[i]))
                           : add(warp.values<uint32_t>(in.inputs[i]));
  }
  write_lanes(warp, in.results[0], lanes, [&](uint32_t lane) { return whole[lane]; });
}

template <class Whole>
void unpack(Warp& warp, const Instruction& in, LaneMask lanes) {
  Lanes<Whole> whole;
  std::copy_n(warp.values<Whole>(in.inputs[0]), kWarpSize, whole.begin());
  for (uint32_t i = 0; i < in.result_count; ++i) {
    const uint32_t shift = 8 * i * in.results[i].bytes;
    write_lanes(warp, in.results[i], lanes,
                [&](uint32_t lane) { return static_cast<uint32_t>(whole[lane] >> shift); });
  }
}

Type part_type(Type whole, size_t parts) {
  const size_t size = ptx::size_of(whole);
  if ((parts != 2 && parts != 4) || size < parts) Decoder::unsupported("its operands");
  return size == parts ? Type::B8 : size == 2 * parts ? Type::B16 : Type::B32;
}

/// The elements go by way of temporaries, since the two vectors may share registers.
void emit_vector_move(Decoder& d, Type type, size_t elements) {
  std::vector<Operand> values = d.input_list(1, type);
  const std::vector<Operand> results = d.result_list(0, type);
  if (values.size() != elements || results.size() != elements) Decoder::unsupported("its operands");
  for (Operand& value : values) {
    const Operand kept = d.temporary(type);
    emit_copy(d, kept, std::exchange(value, kept));
  }
  for (size_t i = 0; i < elements; ++i) emit_copy(d, results[i], values[i]);
}

void emit_move_of_128_bits(Decoder& d) {
  const auto halves = [&](size_t position, bool is_result) {
    if (d.elements(position).size() == 1) return d.halves(position);
    if (d.elements(position).size() != 2) Decoder::unsupported("its operands");
    return is_result ? d.result_list(position, Type::B64) : d.input_list(position, Type::B64);
  };
  const std::vector<Operand> values = halves(1, false);
  const std::vector<Operand> results = halves(0, true);
  for (size_t half = 0; half < values.size(); ++half) emit_copy(d, results[half], values[half]);
}

void decode_mov(Decoder& d) {
  if (d.take("b128")) return emit_move_of_128_bits(d);
  const Type type = d.take_type();
  if (const auto vector = d.take_one_of({"v2", "v4"})) return emit_vector_move(d, type, size_t{2} << *vector);
  const size_t results = d.elements(0).size();
  const size_t inputs = d.elements(1).size();
  if (results != 1) return emit_unpack(d, d.result_list(0, part_type(type, results)), d.input(1, type));
  const Operand result = d.result(d.elements(0).front(), type);
  if (inputs != 1) return emit_pack(d, result, d.input_list(1, part_type(type, inputs)));
  const ptx::Operand& source = d.elements(1).front();
  if (source.kind == ptx::Operand::Kind::Symbol && source.name.starts_with('%')) {
    return emit_special_register(d, result, source.name);
  }
  emit_copy(d, result, d.input(source, type));
}

void add_up_address(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (const uint32_t lane : each_lane(lanes)) {
    const auto space = static_cast<Space>(in.mode);
    const uint64_t address =
        generic_address_of(warp, in.inputs[0], warp.value(in.inputs[1], lane), space, lane);
    warp.set_value(in.results[0], lane, space == Space::Param ? whole_parameter_address(address) : address);
  }
}

uint64_t to_generic(uint64_t address, Mode<> window) {
  return generic_address(window.value, static_cast<uint32_t>(address));
}

/// A pointer into another space gives address 0, where nothing lies.
uint64_t from_generic(uint64_t address, Mode<> window) {
  return static_cast<uint32_t>(address) & (window_of(address) == window.value ? ~0U : 0);
}

/// Global and constant addresses are generic as they are.
void decode_cvta(Decoder& d) {
  const bool to_space = d.take("to");
  const Space space = d.take_space();
  d.require_one_of({"u64"});
  const Operand result = d.result(0, Type::U64);
  if (space == Space::Param) {
    d.emit(lanewise<whole_parameter_address>(), {result}, {d.input(1, Type::U64)});
    return;
  }
  if (space != Space::Shared && space != Space::Local) return emit_copy(d, result, d.input(1, Type::U64));
  d.emit(to_space ? lanewise<from_generic>() : lanewise<to_generic>(), {result}, {d.input(1, Type::U64)})
      .mode(space == Space::Shared ? kSharedWindow : kLocalWindow);
}

/// A kernel's parameters lie within the global window, and so are in both spaces.
bool is_in_space(GlobalMemory& memory, uint64_t address, Space space) {
  const uint64_t window = window_of(address);
  if (space == Space::Param) return window == kParameterWindow;
  if (window == kSharedWindow || window == kLocalWindow)
    return space == (window == kSharedWindow ? Space::Shared : Space::Local);
  const GlobalMemory::Entry* entry = memory.find(address);
  return space == (entry != nullptr && entry->is_constant ? Space::Const : Space::Global);
}

/// `immediate` is set if a peer's shared memory does not count.
void test_space(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (const uint32_t lane : each_lane(lanes)) {
    const uint64_t address = warp.value(in.inputs[0], lane);
    const bool is_in = is_in_space(warp.launch->machine.memory, address, static_cast<Space>(in.mode)) &&
                       (in.immediate == 0 || locate_shared(warp, address).block == warp.block);
    warp.set_value(in.results[0], lane, is_in ? 1 : 0);
  }
}

void decode_isspacep(Decoder& d) {
  const bool stays_in_block = d.has("shared") || d.has("shared::cta");
  d.emit(test_space, {d.result(0, Type::Pred)}, {d.input(1, Type::U64)})
      .immediate(stays_in_block ? 1 : 0)
      .mode(static_cast<uint32_t>(d.take_space()));
}

/// `immediate` is the object's range in the frame, and input 0 is added to its local address.
void take_local_address(Warp& warp, const Instruction& in, LaneMask lanes) {
  const auto in_frame = std::bit_cast<StackRange>(in.immediate);
  const StackRange range{warp.frame->stack_base + in_frame.begin, warp.frame->stack_base + in_frame.end};
  const uint64_t address =
      local_address(warp.launch->local_objects.number_of(range), range.begin) + warp.value(in.inputs[0], 0);
  if (in.results[0].is_wide())
    return write_lanes(warp, in.results[0], lanes, [&](uint32_t) { return address; });
  write_lanes(warp, in.results[0], lanes, [&](uint32_t) { return static_cast<uint32_t>(address); });
}

}  // namespace

void emit_copy(Decoder& d, Operand to, Operand from) {
  if (to.is_predicate()) return emit_logic(d, 0, to, from, kTrue);
  d.emit(to.is_wide() ? lanewise<identity<uint64_t>>() : lanewise<identity<uint32_t>>(), {to}, {from})
      .moves_bits(1)
      .algebra(Algebra::Copy)
      .from(Origin::Copy);
}

void emit_generic_address(Decoder& d, Operand to, const Address& address, Space space) {
  d.emit(add_up_address, {to}, {address.base, d.constant(address.offset, Type::U64)})
      .mode(static_cast<uint32_t>(space))
      .algebra(Algebra::Add);
}

void emit_local_address(Decoder& d, Operand to, const Placement& placement, uint64_t offset) {
  const uint64_t addend = offset + (placement.space == Space::Local ? 0 : window_middle(kLocalWindow));
  d.emit(take_local_address, {to}, {d.constant(addend, Type::U64)})
      .immediate(std::bit_cast<uint64_t>(*placement.in_frame));
}

void emit_pack(Decoder& d, Operand whole, std::vector<Operand> parts) {
  const auto count = static_cast<uint8_t>(parts.size());
  d.emit(whole.is_wide() ? vectorised<pack<uint64_t>>() : vectorised<pack<uint32_t>>(), {whole},
         std::move(parts))
      .moves_bits(count);
}

void emit_unpack(Decoder& d, std::vector<Operand> parts, Operand whole) {
  d.emit(whole.is_wide() ? vectorised<unpack<uint64_t>>() : vectorised<unpack<uint32_t>>(), std::move(parts),
         {whole})
      .moves_bits(1);
}

OpcodeTable move_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({
      {"mov", decode_mov},
      {"cvta", decode_cvta},
      {"isspacep", decode_isspacep},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
