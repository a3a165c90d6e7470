#include "backend/allocation.hpp"

#include <fmt/core.h>
#include "backend/texture.hpp"

namespace warpfuzz {

std::string describe(const Allocation& allocation) {
  const AllocationOrigin& origin = allocation.origin;
  if (origin.kind == MemoryKind::Variable) {
    return fmt::format("the {}-byte variable '{}'", allocation.size, origin.name);
  }
  if (origin.texture != nullptr) {
    return fmt::format("the {} {} from {}", describe(origin.texture->image), name_of(origin.kind),
                       origin.api);
  }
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
