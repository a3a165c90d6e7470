#include <array>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/lanewise.hpp"
#include "backend/emulator/instructions/memory_modifiers.hpp"

namespace warpfuzz::emulator {
namespace {

using ptx::Type;

/// The elements of a vector, as they lie in memory.
template <class T, size_t Count>
using Vector = std::array<T, Count>;

template <class T, size_t Count>
void read_page(const Access& access, const Operand* results) {
  const Warp& warp = access.warp;
  const std::byte* const data = access.page->data;
  const auto spread = [&](auto element_of) {
    for (size_t element = 0; element < Count; ++element)
      write_lanes(warp, results[element], access.lanes,
                  [&](uint32_t lane) -> T { return element_of(lane, element); });
  };
  const auto* first = reinterpret_cast<const T*>(data + access.hull.begin);
  if (access.is_broadcast()) return spread([&](uint32_t /*lane*/, size_t element) { return first[element]; });
  Lanes<Vector<T, Count>> gathered;
  if (!access.contiguous || access.lanes != kAllLanes) {
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < kWarpSize; ++lane)
      gathered[lane] = *reinterpret_cast<const Vector<T, Count>*>(data + access.offsets[lane]);
    first = gathered.front().data();
  }
  spread([&](uint32_t lane, size_t element) { return first[size_t{lane} * Count + element]; });
}

/// Where few lanes share a page, finding those that do costs more than taking each alone. This takes the
/// remaining lanes that load from the same allocation as the current ones, if they need no closer look.
template <class T, size_t Count>
void read_scattered(Access& access, const Operand* results) {
  constexpr uint32_t kBytes = sizeof(Vector<T, Count>);
  Launch& launch = *access.warp.launch;
  const GlobalMemory::Entry* entry = launch.machine.memory.find(access.lead_address);
  if (!hooks::allows_lone_loads(access) || (entry->allocation.origin.access & launch.access) == 0) return;
  const MemoryObject& object = *entry->contents;
  const uint32_t site = access.warp.site_of(access.instruction);
  std::array<Stored<T>*, Count> registers;
  for (size_t element = 0; element < Count; ++element)
    registers[element] = access.warp.values<T>(results[element]);
  for (const uint32_t lane : each_lane(access.remaining)) {
    const uint64_t address = access.address(lane);
    const uint32_t offset = address % kPageBytes;
    Page* page =
        offset % kBytes == 0 && object.contains(address, kBytes) ? object.existing_page(address) : nullptr;
    if (page == nullptr || !hooks::on_lone_load(launch, *page, {offset, offset + kBytes}, site)) continue;
    for (size_t element = 0; element < Count; ++element)
      registers[element][lane] = to_stored(reinterpret_cast<const T*>(page->data + offset)[element]);
    access.remaining &= ~kLaneBit[lane];
  }
}

template <class T, size_t Count>
void load_vectors(Access& access) {
  constexpr uint32_t kFewLanes = 4;
  const std::span<const Operand> results = access.instruction.all_results();
  for (bool is_first = true; access.next(); is_first = false) {
    read_page<T, Count>(access, results.data());
    finish_load(access, results);
    if (is_first && access.remaining != 0 && access.space == ptx::Space::Global &&
        lane_count(access.lanes) < kFewLanes)
      read_scattered<T, Count>(access, results.data());
  }
}

template <class T, size_t Count>
void load(Warp& warp, const Instruction& in, LaneMask lanes) {
  Access access(warp, in, lanes);
  load_vectors<T, Count>(access);
}

/// Loads from a fixed place that decoding found to lie within the parameters.
template <class T>
void load_parameter(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (uint32_t element = 0; element < in.result_count; ++element) {
    T value;
    std::memcpy(&value, warp.launch->parameters.data() + in.immediate + element * sizeof value, sizeof value);
    write_lanes(warp, in.results[element], lanes, [&](uint32_t) { return value; });
  }
}

/// Gives the lanes whose store made a difference.
template <class T, size_t Count>
LaneMask write_page(const Access& access, const Operand* elements) {
  Lanes<Vector<T, Count>> vectors;
  for (size_t element = 0; element < Count; ++element) {
    const Stored<T>* values = access.warp.values<T>(elements[element]);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) vectors[lane][element] = static_cast<T>(values[lane]);
  }
  LaneMask changed = 0;
  if (Count == 1 && access.contiguous && access.lanes == kAllLanes) {
    auto* __restrict memory = reinterpret_cast<T*>(access.data(0));
    changed = lanes_where([&](uint32_t lane) { return memory[lane] != vectors[lane][0]; });
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) memory[lane] = vectors[lane][0];
    return changed;
  }
  std::byte* const data = access.page->data;
  for (const uint32_t lane : each_lane(access.lanes)) {
    std::byte* const to = data + access.offsets[lane];
    changed |= std::memcmp(to, &vectors[lane], sizeof vectors[lane]) != 0 ? kLaneBit[lane] : 0;
    std::memcpy(to, &vectors[lane], sizeof vectors[lane]);
  }
  return changed;
}

template <class T, size_t Count>
void store_vectors(Access& access) {
  const std::span<const Operand> elements = access.instruction.all_inputs().subspan(1, Count);
  while (access.next()) finish_store(access, elements, write_page<T, Count>(access, elements.data()));
}

template <class T, size_t Count>
void store(Warp& warp, const Instruction& in, LaneMask lanes) {
  Access access(warp, in, lanes);
  store_vectors<T, Count>(access);
}

/// `pick.operator()<Count>()` for the number of elements in a vector of `T`.
template <class T, class Pick>
Handler for_count(size_t elements, Pick pick) {
  switch (elements) {
    case 1: return pick.template operator()<1>();
    case 2: return pick.template operator()<2>();
    case 4: return pick.template operator()<4>();
    default: return pick.template operator()<std::min<size_t>(8, kWidestAccess / sizeof(T))>();
  }
}

/// Only values narrower than a register need their sign.
template <class Pick>
Handler for_element(Type type, bool extends_sign, Pick pick) {
  switch (ptx::size_of(type)) {
    case 1: return extends_sign ? pick.template operator()<int8_t>() : pick.template operator()<uint8_t>();
    case 2: return extends_sign ? pick.template operator()<int16_t>() : pick.template operator()<uint16_t>();
    default: return for_storage(type, pick);
  }
}

/// Where among the kernel's parameter bytes a load reads, if that is fixed and within one parameter.
std::optional<uint64_t> fixed_parameter_offset(const IrInstruction& load, const KernelInfo& kernel) {
  const uint64_t index = parameter_at(load.instruction.immediate);
  if (load.inputs[0].is_register() || index >= kernel.parameters.size()) return std::nullopt;
  const KernelParameter& parameter = kernel.parameters[index];
  const uint64_t offset = load.instruction.immediate - parameter_address(index);
  if (offset >= parameter.size || offset + load.instruction.memory.bytes > parameter.size) {
    return std::nullopt;
  }
  return parameter.offset + offset;
}

void decode_ld(Decoder& d) {
  MemoryUse use = take_memory_use(d, 2);
  const Type type = d.take_type();
  std::vector<Operand> results = d.result_list(0, type);
  use.bytes = take_access_size(d, type, results.size());
  use.spare_bytes = use.bytes - std::clamp<uint32_t>(
                                    std::bit_width(d.context().body().statements[d.statement()].used_bytes),
                                    use.bytes != 0 ? 1 : 0, use.bytes);
  use.reads = true;
  use.extends_sign = ptx::is_signed(type);
  const Handler handler = load_handler(type, results.size());
  IrInstruction& ir = emit_access(d, handler, use, 1, std::move(results), {});
  const std::optional<uint64_t> parameter = fixed_parameter_offset(ir, d.context().kernel().kernel().info);
  if (!parameter) return;
  ir.instruction.handler =
      for_element(type, use.extends_sign, []<class T>() { return vectorised<load_parameter<T>>(); });
  ir.instruction.memory = {};
  ir.immediate(*parameter).from(Origin::Launch).inputs.clear();
}

void decode_st(Decoder& d) {
  MemoryUse use = take_memory_use(d, 2);
  const Type type = d.take_type();
  std::vector<Operand> values = d.input_list(1, type);
  use.bytes = take_access_size(d, type, values.size());
  use.writes = true;
  const Handler handler = store_handler(type, values.size());
  emit_access(d, handler, use, 0, {}, std::move(values));
}

/// Hints change no value, and a prefetch of a bad address is no fault.
void decode_hint(Decoder& d) {
  d.take_prefixed("");
  if (d.operand_count() != 0) d.operand(d.operand_count() - 1);
}

}  // namespace

Handler load_handler(Type type, size_t elements) {
  return for_element(type, ptx::is_signed(type), [&]<class T>() {
    return for_count<T>(elements, []<size_t Count>() { return vectorised<load<T, Count>>(); });
  });
}

Handler store_handler(Type type, size_t elements) {
  return for_element(type, false, [&]<class T>() {
    return for_count<T>(elements,
                        []<size_t Count>() { return vectorised<store<std::make_unsigned_t<T>, Count>>(); });
  });
}

void load_registers(Access& access) {
  static const std::array kBySize = {
      vectorised<load_vectors<uint8_t, 1>>(), vectorised<load_vectors<uint16_t, 1>>(),
      vectorised<load_vectors<uint32_t, 1>>(), vectorised<load_vectors<uint64_t, 1>>(),
      vectorised<load_vectors<uint32_t, 4>>()};
  kBySize.at(std::countr_zero(access.bytes))(access);
}

void store_registers(Access& access) {
  static const std::array kBySize = {
      vectorised<store_vectors<uint8_t, 1>>(), vectorised<store_vectors<uint16_t, 1>>(),
      vectorised<store_vectors<uint32_t, 1>>(), vectorised<store_vectors<uint64_t, 1>>(),
      vectorised<store_vectors<uint32_t, 4>>()};
  kBySize.at(std::countr_zero(access.bytes))(access);
}

uint8_t take_access_size(Decoder& d, Type type, size_t elements) {
  const std::optional<uint32_t> vector = d.take_one_of({"v2", "v4", "v8"});
  if (elements != (vector ? 2U << *vector : 1U)) Decoder::unsupported("its operands");
  return ptx::size_of(type) * elements;
}

OpcodeTable load_store_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({
      {"ld", decode_ld},
      {"ldu", decode_ld},
      {"st", decode_st},
      {"prefetch", decode_hint},
      {"prefetchu", decode_hint},
      {"createpolicy", decode_hint},
      {"applypriority", decode_hint},
      {"griddepcontrol", decode_hint},
      {"pmevent", decode_hint},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
