#include "backend/emulator/program/register_counts.hpp"

#include "ptx/fat_binary.hpp"

namespace warpfuzz::emulator {
namespace {

constexpr uint64_t kRegistersOfMultiprocessor = 65536;
constexpr uint64_t kMaxRegistersOfThread = 255;

}  // namespace

ModuleRegisters::ModuleRegisters(const void* wrapper, int architecture)
    : architecture_(architecture),
      built_(ptx::register_counts(ptx::registered_cubin(wrapper, architecture))),
      is_capped_(ptx::caps_registers(wrapper, architecture)) {}

uint32_t ModuleRegisters::built_count(std::string_view kernel) const {
  const auto count = built_.find(kernel);
  return count == built_.end() ? 0 : count->second;
}

void ModuleRegisters::find_count(Kernel& kernel, uint64_t threads) {
  const uint64_t room = kRegistersOfMultiprocessor / std::max<uint64_t>(threads, 1);
  if (room >= kMaxRegistersOfThread || kernel.info.registers != 0 || kernel.info.max_threads_per_block != 0 ||
      is_capped_)
    return;
  // ptxas seldom takes half as many again as are live at once.
  const Function& entry = kernel.functions.front();
  const uint64_t live = entry.frame.predicate_offset / sizeof(Lanes<uint32_t>);
  if (3 * live / 2 <= room || !asked_.insert(&kernel).second) return;
  const std::string name(entry.syntax->name);
  kernel.info.registers =
      ptx::register_counts(ptx::compile_kernel(*entry.unit->text, name, architecture_))[name];
}

}  // namespace warpfuzz::emulator
