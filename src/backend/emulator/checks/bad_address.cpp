#include "backend/emulator/checks/bad_address.hpp"

#include <fmt/core.h>

#include <optional>

#include "backend/emulator/checks/hoisted_loads.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/execution/runs.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

/// Addresses this close to zero are taken for a null pointer plus an index.
constexpr uint64_t kNullReach = uint64_t{1} << 32;

/// The object that an address belongs to, or strayed from.
struct Owner {
  std::string description;
  int64_t offset = 0;
  uint64_t size = 0;
  const Allocation* allocation = nullptr;
  bool is_local = false;
};

std::optional<Owner> shared_owner(const Warp& warp, uint64_t address) {
  const SharedPlace place = locate_shared(warp, address);
  const uint64_t index = warp.launch->kernel.shared_variable_at(place.address);
  if (place.block == nullptr || index >= warp.block->shared.size()) return std::nullopt;
  const MemoryObject& object = warp.block->shared[index];
  return Owner{index == Kernel::kDynamicShared
                   ? fmt::format("the launch's {} bytes of dynamic shared memory", object.size())
                   : fmt::format("the {}-byte shared variable '{}'", object.size(),
                                 warp.launch->kernel.shared_variables[index].name),
               static_cast<int64_t>(place.address - object.base()), object.size()};
}

std::optional<Owner> local_owner(const Warp& warp, uint64_t address) {
  const uint64_t local = address - window_middle(kLocalWindow);
  const uint64_t object = local >> kLocalObjectShift;
  StackRange range = warp.launch->local_objects.range_of(object);
  range.end = std::min(range.end, warp.frame->stack_base + warp.frame->function->stack_bytes);
  if (range.end <= range.begin) return std::nullopt;
  return Owner{fmt::format("a {}-byte local array", range.size()),
               static_cast<int64_t>(local - local_address(object, range.begin)), range.size(), nullptr, true};
}

std::optional<Owner> owner_of(const Warp& warp, uint64_t address) {
  if (window_of(address) == kSharedWindow) return shared_owner(warp, address);
  if (window_of(address) == kLocalWindow) return local_owner(warp, address);
  if (window_of(address) == kParameterWindow) {
    const MemoryObject* parameter = warp.launch->parameter(parameter_at(address));
    if (parameter == nullptr) return std::nullopt;
    return Owner{
        fmt::format("the kernel's {}-byte parameter {}", parameter->size(), parameter_at(address) + 1),
        static_cast<int64_t>(address - parameter->base()), parameter->size()};
  }
  const GlobalMemory::Entry* entry = warp.launch->machine.memory.find_nearby(address);
  if (entry == nullptr) return std::nullopt;
  const Allocation& allocation = entry->allocation;
  return Owner{describe(allocation), static_cast<int64_t>(address - allocation.base), allocation.size,
               &allocation};
}

std::string describe_stray(uint64_t address) {
  if (address == 0) return "a null pointer";
  if (address + kNullReach < 2 * kNullReach)
    return fmt::format("a null pointer plus {}", static_cast<int64_t>(address));
  if (window_of(address) == kSharedWindow) return "a shared address that lies in no variable";
  if (window_of(address) == kLocalWindow) return "a local address that lies in no live array";
  if (window_of(address) < kSharedWindow)
    return "an address that is no device memory, perhaps a host pointer";
  return "an address that lies in no allocation";
}

std::string describe_miss(const Owner& owner, uint32_t bytes) {
  if (owner.offset < 0) return fmt::format("{} bytes before the start", -owner.offset);
  const auto offset = static_cast<uint64_t>(owner.offset);
  if (offset == owner.size) return "just past the end";
  if (offset > owner.size) return fmt::format("{} bytes past the end", offset - owner.size);
  return fmt::format("reaching {} bytes past the end", offset + bytes - owner.size);
}

std::string_view verb_of(const MemoryUse& use) {
  return use.writes ? use.reads ? "atomic update" : "write" : "read";
}

bool is_freed(const std::optional<Owner>& owner) {
  return owner && owner->allocation != nullptr && owner->allocation->freed;
}

FindingKind kind_of_fault(const std::optional<Owner>& owner, uint64_t address, const MemoryUse& use) {
  if (is_freed(owner)) return FindingKind::UseAfterFree;
  const bool is_inside = owner && static_cast<uint64_t>(owner->offset) < owner->size;
  return is_inside && address % use.bytes != 0 ? FindingKind::Misaligned : FindingKind::OutOfBounds;
}

std::string describe_fault(FindingKind kind, const Owner& owner, const MemoryUse& use, const Launch& launch) {
  if (kind == FindingKind::UseAfterFree) return "which has been freed";
  if (owner.allocation != nullptr && owner.allocation->origin.kind == MemoryKind::Reserved) {
    const std::string_view problem = mapping_problem(*owner.allocation, owner.allocation->base + owner.offset,
                                                     1, launch.access, use.writes);
    if (!problem.empty() && static_cast<uint64_t>(owner.offset) < owner.size)
      return fmt::format("which is {}", problem);
  } else if (owner.allocation != nullptr && (owner.allocation->origin.access & launch.access) == 0) {
    return fmt::format(
        "which is on device {}; the kernel runs on device {}, which has not been given access to it",
        owner.allocation->origin.device, launch.device);
  }
  if (kind == FindingKind::Misaligned && owner.offset % use.bytes == 0 && owner.allocation == nullptr) {
    return fmt::format("which itself is not aligned to {0} bytes; declare it with __align__({0})", use.bytes);
  }
  if (kind == FindingKind::Misaligned) return fmt::format("which is not aligned to {} bytes", use.bytes);
  if (owner.offset < 0 || static_cast<uint64_t>(owner.offset) + use.bytes - use.spare_bytes > owner.size)
    return describe_miss(owner, use.bytes);
  if (owner.allocation != nullptr)
    return owner.allocation->origin.kind == MemoryKind::Variable ? "which is constant memory"
                                                                 : "which is read-only";
  if (use.stays_in_block) return "which lies in another block of the cluster, and so needs .shared::cluster";
  return owner.is_local && use.is_atomic ? "but local memory has no atomics"
                                         : "by an instruction for global memory";
}

}  // namespace

bool is_new_fault(const Warp& warp, const Instruction& in, FindingKind kind) {
  const Launch& launch = *warp.launch;
  if (launch.steered_by_poison == &in) return false;
  const Place place = place_of(in, warp.frame);
  // A kind that is on for the run is off only in a kernel that is merely executed.
  if (!launch.checks.has(kind)) launch.machine.reporter.count(launch, "excluded-kernel", kind, place, in);
  return launch.machine.reporter.is_new(launch, kind, place);
}

std::string describe_address(const Warp& warp, uint64_t address, Finding& finding) {
  const std::optional<Owner> owner = owner_of(warp, address);
  if (window_of(address) == kSharedWindow && locate_shared(warp, address).block == nullptr) {
    const uint64_t rank = (address - window_middle(kSharedWindow)) / kRankUnit - 1;
    if (rank < kWarpSize)
      return fmt::format("a shared address in block {} of a cluster of {}", rank, warp.block->cluster.size());
  }
  if (!owner) return describe_stray(address);
  if (owner->allocation != nullptr) add_allocation_sites(*owner->allocation, finding);
  finding.memory = owner->description;
  return fmt::format("offset {} of {}", owner->offset, owner->description);
}

bool tolerates_overhang(const Access& access, uint32_t lane) {
  const uint64_t address = access.address(lane);
  if (!access.use.may_overhang || address % access.use.bytes != 0) return false;
  const Launch& launch = *access.warp.launch;
  const MemoryObject* object = shared_or_global_object(access.warp, access.use, address);
  const bool starts_inside = object != nullptr && object->contains(address, 1);
  return starts_inside && launch.machine.reporter.tolerate(
                              launch, "atomic-on-part-of-a-word", FindingKind::OutOfBounds,
                              place_of(access.instruction, access.warp.frame), access.instruction);
}

void report_bad_address(const Access& access, uint32_t lane) {
  const Warp& warp = access.warp;
  const uint64_t address = access.address(lane);
  const std::optional<Owner> owner = owner_of(warp, address);
  const FindingKind kind = kind_of_fault(owner, address, access.use);
  if (!is_new_fault(warp, access.instruction, kind)) return;
  Finding finding{.kind = kind,
                  .sites = {site_of(std::string(verb_of(access.use)), warp, lane, access.instruction)}};
  finding.message = fmt::format("{}-byte {} at {}{}", access.use.bytes, verb_of(access.use),
                                describe_address(warp, address, finding),
                                owner ? ", " + describe_fault(kind, *owner, access.use, *warp.launch) : "");
  note_if_hoisted(access.instruction, finding);
  warp.launch->machine.reporter.fault(
      *warp.launch, std::move(finding),
      kind == FindingKind::Misaligned ? LaunchStatus::MisalignedAddress : LaunchStatus::IllegalAddress);
}

void report_bad_free(Warp& warp, const Instruction& in, uint32_t lane, uint64_t address) {
  const bool twice = is_freed(owner_of(warp, address));
  const FindingKind kind = twice ? FindingKind::UseAfterFree : FindingKind::OutOfBounds;
  if (!is_new_fault(warp, in, kind)) return;
  Finding finding{.kind = kind, .sites = {site_of("free", warp, lane, in)}};
  finding.message = fmt::format("free of {}, which {}", describe_address(warp, address, finding),
                                twice ? "has been freed already" : "is not what device malloc returned");
  warp.launch->machine.reporter.fault(*warp.launch, std::move(finding), LaunchStatus::IllegalAddress);
}

}  // namespace warpfuzz::checks
