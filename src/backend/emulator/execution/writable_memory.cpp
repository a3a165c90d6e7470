#include "backend/emulator/execution/writable_memory.hpp"

#include <cstring>

#include "backend/emulator/memory/sub_allocations.hpp"

namespace warpfuzz::emulator {

WritableMemory::WritableMemory(const StoreTargets& targets, std::span<const std::byte> parameters,
                               GlobalMemory& memory)
    : is_everything_(targets.anywhere) {
  const auto add = [&](uint64_t pointer) {
    if (window_of(pointer) >= kFirstAllocationWindow)
      windows_.push_back(window_of(SubAllocations(memory).in_pool(pointer)));
    names_host_memory_ |= window_of(pointer) < kSharedWindow && memory.find(pointer) != nullptr;
  };
  for (const uint64_t address : targets.addresses) add(address);
  for (const uint64_t offset : targets.parameter_offsets) {
    uint64_t pointer = 0;
    if (offset + sizeof pointer <= parameters.size())
      std::memcpy(&pointer, &parameters[offset], sizeof pointer);
    add(pointer);
  }
}

}  // namespace warpfuzz::emulator
