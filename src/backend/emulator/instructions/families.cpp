#include "backend/emulator/instructions/families.hpp"

#include <array>

namespace warpfuzz::emulator {
namespace {

DecodeFunction find_in(OpcodeTable table, std::string_view opcode) {
  for (const Opcode& row : table) {
    if (row.name == opcode) return row.decode;
  }
  return nullptr;
}

OpcodeTable arithmetic_opcodes(std::optional<ptx::Type> type) {
  if (type == ptx::Type::F32 || type == ptx::Type::F64) return float_opcodes();
  return type && ptx::is_float(*type) ? half_opcodes() : integer_opcodes();
}

}  // namespace

DecodeFunction find_decode_function(std::string_view opcode, std::optional<ptx::Type> type) {
  const std::array tables = {
      arithmetic_opcodes(type), mbarrier_opcodes(),  move_opcodes(),
      load_store_opcodes(),     bit_opcodes(),       compare_opcodes(),
      control_opcodes(),        convert_opcodes(),   warp_opcodes(),
      sync_opcodes(),           atomic_opcodes(),    call_opcodes(),
      async_copy_opcodes(),     matrix_opcodes(),    video_opcodes(),
      election_opcodes(),       texture_opcodes(),   surface_opcodes(),
      cluster_opcodes(),        warpgroup_opcodes(), tensor_map_opcodes(),
  };
  for (const OpcodeTable table : tables) {
    if (const DecodeFunction decode = find_in(table, opcode)) return decode;
  }
  return nullptr;
}

}  // namespace warpfuzz::emulator
