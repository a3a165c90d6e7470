#include "harness/execution/gpu_worker.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>

#include <fcntl.h>
#include "device/control.hpp"

namespace warpfuzz {
namespace {

/// The auditor answers to the driver's own name with the stand-in, but lets a descriptor's name through.
std::string driver_file_for(const SharedState& shared) {
  if (!shared.is_interpreter) return gpu::kDriverFile;
  return "/proc/self/fd/" +
         std::to_string(open(shared.settings.gpu->driver_path.data(), O_RDONLY | O_CLOEXEC));
}

}  // namespace

std::optional<gpu::Options> GpuWorker::options(std::function<void(const Finding&)> send) const {
  if (!shared_.settings.gpu) return std::nullopt;
  SharedState& shared = shared_;
  return gpu::Options{
      .settings = shared.settings.gpu->settings,
      .driver_file = driver_file_for(shared),
      .on_hang =
          [&shared, send = std::move(send)](const Finding& finding) {
            send(finding);
            shared.crash.is_explained = true;
            _exit(1);
          },
      .on_wait = [&shared](bool waiting) { shared.on_device.store(waiting, std::memory_order_relaxed); },
      .timeout_factor = [&shared]() -> double { return shared.large_case ? kLargeTimeFactor : 1; }};
}

void GpuWorker::open() {
  if (shared_.settings.gpu) card_ = device::open_backend();
}

void GpuWorker::allow_large_case() {
  if (card_ != nullptr) shared_.large_case = true;
}

/// Mappings are rounded up, and the host holds the input and the output. Only the three highest bits are
/// kept, so that a seed gives the same cases while the card's free memory varies a little.
uint64_t GpuWorker::large_bytes() const {
  if (card_ == nullptr || !shared_.settings.gpu->large) return 0;
  const GpuUse& use = *shared_.settings.gpu;
  const uint64_t share = std::min(card_->capacity, card_->model.global_bytes / use.jobs_per_card);
  const uint64_t bytes = std::max(std::min(share / 4 * 3, use.large_memory_cap / 2), uint64_t{1} << 20);
  const uint64_t step = std::bit_floor(bytes) / 4;
  return bytes / step * step;
}

uint64_t GpuWorker::driver_bytes() const { return card_ == nullptr ? 0 : uint64_t{1} << 30; }

}  // namespace warpfuzz
