#include <array>

#include "backend/emulator/instructions/families.hpp"

namespace warpfuzz::emulator {
namespace {

/// PTX promises only the same leader for the same mask. Hardware picks the lowest lane.
void elect(Warp& warp, const Instruction& in, LaneMask lanes, const Meeting& meeting) {
  for (const uint32_t lane : each_lane(lanes)) {
    const uint32_t leader = first_lane((warp.value(in.inputs[1], lane) | kLaneBit[lane]) & meeting.lanes);
    warp.set_value(in.results[0], lane, leader);
    warp.set_value(in.results[1], lane, leader == lane ? 1 : 0);
  }
  for (const Operand& result : in.all_results()) warp.frame->shadow.clear(result, lanes);
}

void decode_elect(Decoder& d) {
  d.require_one_of({"sync"});
  const std::span<const ptx::Operand> results = d.elements(0);
  if (results.size() != 2) Decoder::unsupported("its results");
  emit_collective(d, elect, {d.result(results[0], ptx::Type::B32), d.result(results[1], ptx::Type::Pred)},
                  {kTrue, d.input(1, ptx::Type::B32)});
}

}  // namespace

OpcodeTable election_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({{"elect", decode_elect}});
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
