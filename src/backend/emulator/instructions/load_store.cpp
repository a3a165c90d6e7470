#include <array>

#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/lanewise.hpp"
#include "backend/emulator/instructions/mbarrier.hpp"
#include "backend/emulator/instructions/memory_modifiers.hpp"
#include "backend/emulator/instructions/transfers.hpp"

namespace warpfuzz::emulator {
namespace {

using ptx::Type;

/// Loads from a fixed place that decoding found to lie within the parameters.
template <class T>
void load_parameter(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (uint32_t element = 0; element < in.result_count; ++element) {
    T value;
    std::memcpy(&value, warp.launch->parameters.data() + in.immediate + element * sizeof value, sizeof value);
    write_lanes(warp, in.results[element], lanes, [&](uint32_t) { return value; });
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
  const bool is_split = d.take("b128");
  const Type type = is_split ? Type::B64 : d.take_type();
  std::vector<Operand> results = is_split ? d.halves(0) : d.result_list(0, type);
  use.bytes = is_split ? 16 : take_access_size(d, type, results.size());
  use.spare_bytes = use.bytes - std::clamp<uint32_t>(
                                    std::bit_width(d.context().body().statements[d.statement()].used_bytes),
                                    use.bytes != 0 ? 1 : 0, use.bytes);
  use.reads = true;
  use.extends_sign = ptx::is_signed(type);
  const Handler handler = load_handler(type, results.size());
  IrInstruction& ir = emit_access(d, handler, use, 1, std::move(results), {});
  const std::optional<uint64_t> parameter = fixed_parameter_offset(ir, d.context().kernel().kernel().info);
  ir.may_add_pointer = !parameter;
  if (!parameter) return;
  ir.instruction.handler =
      for_element(type, use.extends_sign, []<class T>() { return vectorised<load_parameter<T>>(); });
  ir.instruction.memory = {};
  ir.immediate(*parameter).from(Origin::Launch).inputs.clear();
}

void decode_st(Decoder& d) {
  if (d.take("bulk")) return decode_bulk_store(d);
  MemoryUse use = take_memory_use(d, 2);
  const bool is_split = d.take("b128");
  const Type type = is_split ? Type::B64 : d.take_type();
  std::vector<Operand> values = is_split ? d.halves(1) : d.input_list(1, type);
  use.bytes = is_split ? 16 : take_access_size(d, type, values.size());
  use.writes = true;
  if (d.take("async")) use.agent = Agent::Copy;
  const Handler handler = store_handler(type, values.size());
  emit_access(d, handler, use, 0, {}, std::move(values)).may_add_pointer = true;
  if (use.agent == Agent::Copy) emit_delivery(d, 2, use.space, use.bytes);
}

/// Hints change no value, and a prefetch of a bad address is no fault.
void decode_hint(Decoder& d) {
  d.take_prefixed("");
  if (d.operand_count() != 0) d.operand(d.operand_count() - 1);
}

}  // namespace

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
      {"pmevent", decode_hint},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
