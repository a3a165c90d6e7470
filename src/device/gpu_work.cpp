#include "device/gpu_work.hpp"

namespace warpfuzz::runtime {
namespace {

gpu::Rows slice_of(const Pitched& pitched, const Location& location, uint64_t slice) {
  return {.base = pitched.base + slice * pitched.slice_pitch,
          .pitch = pitched.row_pitch,
          .pageable = location.space == Space::Pageable,
          .on_device = location.space == Space::Device};
}

}  // namespace

std::vector<gpu::Point> points_of(std::span<const Moment> moments) {
  std::vector<gpu::Point> points;
  points.reserve(moments.size());
  for (const Moment moment : moments) points.push_back({moment.timeline, moment.tick});
  return points;
}

void start_transfer(gpu::Gpu& gpu, const Copy& copy, const Transfer& ends) {
  for (uint64_t slice = 0; slice < copy.extent.depth; ++slice) {
    gpu.copy_rows(slice_of(copy.to, ends.to, slice), slice_of(copy.from, ends.from, slice), copy.extent.width,
                  copy.extent.height);
  }
}

void start_transfer(gpu::Gpu& gpu, const Fill& fill, const Transfer& ends) {
  for (uint64_t slice = 0; slice < fill.extent.depth; ++slice) {
    gpu.fill_rows(slice_of(fill.to, ends.to, slice), fill.value, fill.element_bytes, fill.extent.width,
                  fill.extent.height);
  }
}

CheckSet checks_on_gpu(CheckSet checks) {
  checks.set(FindingKind::StreamRace, false);
  checks.set(FindingKind::ManagedAccess, false);
  return checks;
}

}  // namespace warpfuzz::runtime
