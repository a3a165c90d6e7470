#include "backend/emulator/checks/bad_texel.hpp"

#include <fmt/core.h>

#include "backend/emulator/checks/bad_address.hpp"
#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

std::string role_on_image(const Instruction& in) {
  return mnemonic_of(in).starts_with("sust") ? "write" : "read";
}

Finding finding_on_image(FindingKind kind, const Warp& warp, const Instruction& in, uint32_t lane,
                         const Allocation& object, std::string message) {
  Finding finding{
      .kind = kind, .message = std::move(message), .sites = {site_of(role_on_image(in), warp, lane, in)}};
  finding.memory = describe(object);
  add_allocation_sites(object, finding);
  return finding;
}

}  // namespace

void report_bad_handle(const Warp& warp, const Instruction& in, uint32_t lane, const Allocation* found,
                       MemoryKind wanted) {
  const Launch& launch = *warp.launch;
  const uint64_t handle = warp.value(in.inputs[0], lane);
  Finding finding =
      is_live_handle(handle, found, wanted)
          ? Finding{.kind = FindingKind::OutOfBounds,
                    .message = fmt::format("{}, which is on device {}; the kernel runs on device {}",
                                           describe(*found), found->origin.device, launch.device)}
          : bad_handle_finding(handle, found, wanted);
  if (!is_new_fault(warp, in, finding.kind)) return;
  finding.message = fmt::format("{} through {}", role_on_image(in), finding.message);
  finding.sites.insert(finding.sites.begin(), site_of(role_on_image(in), warp, lane, in));
  launch.machine.reporter.fault(launch, std::move(finding), LaunchStatus::IllegalAddress);
}

void report_bad_surface_access(const Warp& warp, const Instruction& in, uint32_t lane,
                               const Allocation& object, std::array<int64_t, 3> place, int64_t bytes) {
  const auto [x, y, z] = place;
  const bool is_aligned = x % bytes == 0;
  const FindingKind kind = is_aligned ? FindingKind::OutOfBounds : FindingKind::Misaligned;
  if (!is_new_fault(warp, in, kind)) return;
  const Image& image = object.origin.texture->image;
  std::string message = fmt::format(
      "{}-byte {} at byte {} of row {}{} of {}, {}", bytes, role_on_image(in), x, y,
      image.geometry > Geometry::Plain2D ? fmt::format(" in slice {}", z) : "", describe(object),
      is_aligned
          ? fmt::format("which is outside it; its rows have {} bytes", image.row_bytes())
          : fmt::format("which is not aligned to {} bytes; a surface's x counts bytes, not texels", bytes));
  warp.launch->machine.reporter.fault(
      *warp.launch, finding_on_image(kind, warp, in, lane, object, std::move(message)),
      is_aligned ? LaunchStatus::IllegalAddress : LaunchStatus::MisalignedAddress);
}

void report_wrong_geometry(const Warp& warp, const Instruction& in, uint32_t lane, const Allocation& object,
                           Geometry used_as) {
  if (!is_new_fault(warp, in, FindingKind::OutOfBounds)) return;
  const Image& image = object.origin.texture->image;
  std::string message = fmt::format("{} {} of {}, which is {}", name_of(used_as), role_on_image(in),
                                    describe(object), image.empty() ? "empty" : name_of(image.geometry));
  if ((used_as == Geometry::Linear) != (image.geometry == Geometry::Linear))
    message += "; tex1Dfetch is for linear memory, and nothing else is";
  warp.launch->machine.reporter.report(
      *warp.launch, finding_on_image(FindingKind::OutOfBounds, warp, in, lane, object, std::move(message)));
}

void report_fetch_outside(const Warp& warp, const Instruction& in, uint32_t lane, const Allocation& object) {
  if (!is_new_fault(warp, in, FindingKind::OutOfBounds)) return;
  std::string message = fmt::format("fetch of texel {} of {}, which is outside it and gives zero",
                                    static_cast<int32_t>(warp.value(in.inputs[1], lane)), describe(object));
  warp.launch->machine.reporter.report(
      *warp.launch, finding_on_image(FindingKind::OutOfBounds, warp, in, lane, object, std::move(message)));
}

}  // namespace warpfuzz::checks
