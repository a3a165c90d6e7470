#include "backend/texture.hpp"

#include <fmt/core.h>

namespace warpfuzz {

std::string_view name_of(Geometry geometry) {
  constexpr std::array<std::string_view, 8> kNames = {
      "linear", "1-D", "2-D", "3-D", "layered 1-D", "layered 2-D", "cubemap", "layered cubemap"};
  return kNames.at(static_cast<size_t>(geometry));
}

std::string_view name_of(MemoryKind kind) {
  switch (kind) {
    case MemoryKind::Array: return "CUDA array";
    case MemoryKind::TextureObject: return "texture object";
    case MemoryKind::SurfaceObject: return "surface object";
    default: return "allocation";
  }
}

std::string describe(const Image& image) {
  switch (image.geometry) {
    case Geometry::Linear:
    case Geometry::Plain1D: return fmt::format("{}-texel", image.width);
    case Geometry::Plain2D: return fmt::format("{} x {}", image.width, image.height);
    default: return fmt::format("{} x {} x {}", image.width, image.height, image.depth);
  }
}

Finding bad_handle_finding(uint64_t handle, const Allocation* found, MemoryKind wanted) {
  Finding finding{.kind = FindingKind::OutOfBounds};
  if (found == nullptr) {
    finding.message = fmt::format("a {}{}", handle == 0 ? "null " : "value that is no ", name_of(wanted));
    return finding;
  }
  finding.memory = describe(*found);
  add_allocation_sites(*found, finding);
  if (handle != handle_of(found->base)) {
    finding.message =
        fmt::format("a value that is no {}, but comes from {}", name_of(wanted), finding.memory);
  } else if (found->origin.kind != wanted) {
    finding.message = fmt::format("{} in place of a {}", finding.memory, name_of(wanted));
  } else {
    finding.kind = FindingKind::UseAfterFree;
    finding.message = fmt::format("{}, which has been {}", finding.memory,
                                  wanted == MemoryKind::Array ? "freed" : "destroyed");
  }
  return finding;
}

}  // namespace warpfuzz
