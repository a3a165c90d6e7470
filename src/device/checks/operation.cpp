#include "device/checks/operation.hpp"

#include <fmt/core.h>

#include "model/function_names.hpp"

namespace warpfuzz::device {
namespace {

std::string_view verb(AccessKind kind) { return is_write(kind) ? "write" : "read"; }

}  // namespace

std::string describe(Backend& backend, const Operation& operation) {
  std::string text = operation.kernel ? "kernel " + kernel_title(backend.kernel_info(*operation.kernel).name)
                                      : std::string(operation.call.api);
  if (!operation.stream.empty()) text += fmt::format(" in {}", operation.stream);
  if (backend.capabilities().devices > 1) text += fmt::format(" on device {}", operation.device);
  return text;
}

std::string describe(Backend& backend, const Access& access) {
  return fmt::format("{} {} by {}", is_atomic(access.kind) ? "an atomic" : "a", verb(access.kind),
                     describe(backend, *access.operation));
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

Finding host_race(Backend& backend, const Access& pending, const HostFault& fault) {
  Finding finding{
      .kind = FindingKind::StreamRace,
      .message = fmt::format("the host {} {} while {} is pending", fault.is_write ? "writes" : "reads",
                             describe_byte(backend, fault.address), describe(backend, pending)),
      .sites = {{.role = fault.is_write ? "host write" : "host read", .host_addresses = fault.stack}},
      .label = "host access"};
  add_access_sites(backend, pending, "pending ", finding);
  add_origin_site(backend, fault.address, finding);
  return finding;
}

}  // namespace warpfuzz::device
