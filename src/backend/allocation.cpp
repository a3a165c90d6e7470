#include "backend/allocation.hpp"

#include <fmt/core.h>
#include "backend/texture.hpp"

namespace warpfuzz {

const Mapping* mapping_at(const Allocation& allocation, DeviceAddress address) {
  const auto after = allocation.mappings.upper_bound(address);
  if (after == allocation.mappings.begin()) return nullptr;
  const Mapping& mapping = std::prev(after)->second;
  return address - mapping.base < mapping.size ? &mapping : nullptr;
}

std::string_view mapping_problem(const Allocation& reserved, DeviceAddress address, uint64_t size,
                                 AccessMask user, bool writes) {
  for (DeviceAddress at = address; at - address < size;) {
    const Mapping* mapping = mapping_at(reserved, at);
    if (mapping == nullptr) return "not mapped";
    if ((mapping->readers & user) == 0) return "mapped, but not opened to the device by cuMemSetAccess";
    if (writes && (mapping->writers & user) == 0) return "mapped read-only";
    at = mapping->base + mapping->size;
  }
  return {};
}

std::string describe(const Allocation& allocation) {
  const AllocationOrigin& origin = allocation.origin;
  if (origin.kind == MemoryKind::Variable) {
    return fmt::format("the {}-byte variable '{}'", allocation.size, origin.name);
  }
  if (origin.texture != nullptr) {
    return fmt::format("the {} {} from {}", describe(origin.texture->image), name_of(origin.kind),
                       origin.api);
  }
  if (origin.kind == MemoryKind::Reserved)
    return fmt::format("the {}-byte address range from {}", allocation.size, origin.api);
  if (!origin.description.empty()) return fmt::format("the {}-byte {}", allocation.size, origin.description);
  const std::string name = origin.name.empty() ? "" : fmt::format(" '{}'", origin.name);
  return fmt::format("the {}-byte allocation{} from {}", allocation.size, name, origin.api);
}

void add_allocation_sites(const Allocation& allocation, Finding& finding) {
  if (!allocation.origin.host_addresses.empty()) {
    finding.sites.push_back(
        {.role = std::string(kAllocatedRole), .host_addresses = allocation.origin.host_addresses});
  }
  if (!allocation.freed_at.empty()) {
    finding.sites.push_back({.role = std::string(kFreedRole), .host_addresses = allocation.freed_at});
  }
}

}  // namespace warpfuzz
