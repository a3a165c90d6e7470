#include <array>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/execution/coalesced_access.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/lanewise.hpp"
#include "backend/emulator/instructions/memory_modifiers.hpp"

namespace warpfuzz::emulator {
namespace {

using ptx::Type;

template <class T>
bool is_whole_register(const Access& access) {
  return sizeof(T) == sizeof(Stored<T>) && access.use.bytes == sizeof(T) && access.contiguous &&
         access.lanes == kAllLanes;
}

template <class T>
bool fills_register(const CoalescedAccess& coalesced) {
  return sizeof(T) == sizeof(Stored<T>) && coalesced.bytes == kWarpSize * sizeof(T) &&
         coalesced.lane_count == kWarpSize;
}

/// The memory that all 32 lanes would access, if it is there and is laid out like a register. Null otherwise.
/// The host's memory does not count, since another thread may be using the other lanes' bytes.
template <class T>
Stored<T>* register_around(const CoalescedAccess& coalesced) {
  const uint32_t before = coalesced.first_lane * sizeof(T);
  const uint32_t start = coalesced.offset - before;
  const bool is_there = sizeof(T) == sizeof(Stored<T>) &&
                        coalesced.bytes == coalesced.lane_count * sizeof(T) && coalesced.offset >= before &&
                        start + kWarpSize * sizeof(T) <= coalesced.page->end && !coalesced.page->always_set;
  return is_there ? reinterpret_cast<Stored<T>*>(coalesced.page->data + start) : nullptr;
}

template <class T>
void load_by_pages(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (Access access(warp, in, lanes); access.next();) {
    if (is_whole_register<T>(access)) {
      copy_register(warp.values<T>(in.results[0]), reinterpret_cast<const Stored<T>*>(access.data(0)));
    } else {
      for (uint32_t element = 0; element < in.result_count; ++element) {
        Stored<T>* values = warp.values<T>(in.results[element]);
        for (const uint32_t lane : each_lane(access.lanes))
          values[lane] = to_stored(access.load<T>(lane, element));
      }
    }
    finish_load(access, in.all_results());
  }
}

template <class T>
void load(Warp& warp, const Instruction& in, LaneMask lanes) {
  const CoalescedAccess coalesced = (in.doubtful_results | in.spare_threads) == 0
                                        ? find_coalesced_access(warp, in, lanes)
                                        : CoalescedAccess{};
  if (coalesced.page == nullptr || coalesced.page->unset.any(coalesced.offset, coalesced.bytes) ||
      !hooks::on_coalesced_access(warp, in, coalesced)) {
    static const Handler kByPages = vectorised<load_by_pages<T>>();
    return kByPages(warp, in, lanes);
  }
  coalesced.prefetch_what_follows();
  if (fills_register<T>(coalesced))
    return copy_register(warp.values<T>(in.results[0]), reinterpret_cast<const Stored<T>*>(coalesced.data()));
  if (const Stored<T>* around = register_around<T>(coalesced))
    return blend(warp.values<T>(in.results[0]), around, lanes);
  for (uint32_t element = 0; element < in.result_count; ++element) {
    Stored<T>* values = warp.values<T>(in.results[element]) + coalesced.first_lane;
    const T* from = reinterpret_cast<const T*>(coalesced.data()) + element;
    for (size_t lane = 0; lane < coalesced.lane_count; ++lane)
      values[lane] = to_stored(from[lane * in.result_count]);
  }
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

template <class T>
void store_by_pages(Warp& warp, const Instruction& in, LaneMask lanes) {
  const std::span<const Operand> elements = in.all_inputs().subspan(1);
  for (Access access(warp, in, lanes); access.next();) {
    LaneMask changed = 0;
    if (is_whole_register<T>(access)) {
      const Stored<T>* values = warp.values<T>(elements[0]);
      const auto* old = reinterpret_cast<const Stored<T>*>(access.data(0));
      changed = lanes_where([&](uint32_t lane) { return old[lane] != values[lane]; });
      copy_register(reinterpret_cast<Stored<T>*>(access.data(0)), values);
    } else {
      for (uint32_t element = 0; element < elements.size(); ++element) {
        const Stored<T>* values = warp.values<T>(elements[element]);
        for (const uint32_t lane : each_lane(access.lanes)) {
          changed |= access.store(lane, element, static_cast<T>(values[lane])) ? kLaneBit[lane] : 0;
        }
      }
    }
    finish_store(access, elements, changed);
  }
}

/// Returns whether that changed memory.
template <class T>
bool write_coalesced(const Warp& warp, std::span<const Operand> elements, const CoalescedAccess& coalesced,
                     LaneMask lanes) {
  T differences = 0;
  if (fills_register<T>(coalesced)) {
    const Stored<T>* values = warp.values<T>(elements[0]);
    const T* old = reinterpret_cast<const T*>(coalesced.data());
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) differences |= old[lane] ^ values[lane];
    copy_register(reinterpret_cast<Stored<T>*>(coalesced.data()), values);
    return differences != 0;
  }
  if (Stored<T>* around = register_around<T>(coalesced)) {
    const Stored<T>* values = warp.values<T>(elements[0]);
    const bool changes =
        (lanes & lanes_where([&](uint32_t lane) { return around[lane] != values[lane]; })) != 0;
    blend(around, values, lanes);
    return changes;
  }
  for (size_t element = 0; element < elements.size(); ++element) {
    const Stored<T>* values = warp.values<T>(elements[element]) + coalesced.first_lane;
    T* to = reinterpret_cast<T*>(coalesced.data()) + element;
    for (size_t lane = 0; lane < coalesced.lane_count; ++lane) {
      const auto value = static_cast<T>(values[lane]);
      differences |= std::exchange(to[lane * elements.size()], value) ^ value;
    }
  }
  return differences != 0;
}

template <class T>
void store(Warp& warp, const Instruction& in, LaneMask lanes) {
  const std::span<const Operand> elements = in.all_inputs().subspan(1);
  const ShadowFile& shadows = warp.frame->shadow;
  const auto is_marked = [&](const Operand& value) { return (shadows.marked(value) & lanes) != 0; };
  const CoalescedAccess coalesced = shadows.any() && std::ranges::any_of(elements, is_marked)
                                        ? CoalescedAccess{}
                                        : find_coalesced_access(warp, in, lanes);
  if (coalesced.page == nullptr || !hooks::on_coalesced_access(warp, in, coalesced)) {
    static const Handler kByPages = vectorised<store_by_pages<T>>();
    return kByPages(warp, in, lanes);
  }
  warp.launch->changes += write_coalesced<T>(warp, elements, coalesced, lanes) ? 1 : 0;
  if (coalesced.page->unset) coalesced.page->unset.clear(coalesced.offset, coalesced.bytes);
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
  IrInstruction& ir = emit_access(d, load_handler(type), use, 1, std::move(results), {});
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
  emit_access(d, store_handler(type), use, 0, {}, std::move(values));
}

/// Hints change no value, and a prefetch of a bad address is no fault.
void decode_hint(Decoder& d) {
  d.take_prefixed("");
  if (d.operand_count() != 0) d.operand(d.operand_count() - 1);
}

}  // namespace

Handler load_handler(Type type) {
  return for_element(type, ptx::is_signed(type), []<class T>() { return vectorised<load<T>>(); });
}

Handler store_handler(Type type) {
  return for_element(type, false, []<class T>() { return vectorised<store<std::make_unsigned_t<T>>>(); });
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
