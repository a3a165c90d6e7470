#include "device/checks/operation.hpp"

#include <fmt/core.h>

#include "model/function_names.hpp"

namespace warpfuzz::runtime {
namespace {

std::string_view verb(AccessKind kind) { return is_write(kind) ? "write" : "read"; }

}  // namespace

std::string describe(Backend& backend, const Access& access) {
  const Operation& operation = *access.operation;
  const std::string actor = operation.kernel
                                ? "kernel " + kernel_title(backend.kernel_info(*operation.kernel).name)
                                : std::string(operation.call.api);
  return fmt::format("{} {} by {} in {}", is_atomic(access.kind) ? "an atomic" : "a", verb(access.kind),
                     actor, operation.stream);
}

std::string describe_byte(Backend& backend, DeviceAddress address) {
  const Allocation* allocation = backend.find(address);
  if (allocation == nullptr) return "device memory";
  return fmt::format("byte {} of {}", address - allocation->base, describe(*allocation));
}

void add_access_sites(Backend& backend, const Access& access, std::string_view prefix, Finding& finding) {
  const Operation& operation = *access.operation;
  if (!operation.kernel) {
    finding.sites.push_back(
        operation.call.site(fmt::format("{}{} by {}", prefix, verb(access.kind), operation.call.api)));
    return;
  }
  if (finding.kernel.empty()) finding.kernel = backend.kernel_info(*operation.kernel).name;
  finding.sites.push_back({.role = fmt::format("{}{}", prefix, verb(access.kind)),
                           .stack = backend.access_stack(*operation.kernel, access.site)});
  finding.sites.push_back(operation.call.site(fmt::format("{}launch", prefix)));
}

void add_origin_site(Backend& backend, DeviceAddress address, Finding& finding) {
  const Allocation* allocation = backend.find(address);
  if (allocation == nullptr) return;
  finding.memory = describe(*allocation);
  if (allocation->origin.host_addresses.empty()) return;
  finding.sites.push_back(
      {.role = std::string(kAllocatedRole), .host_addresses = allocation->origin.host_addresses});
}

}  // namespace warpfuzz::runtime
