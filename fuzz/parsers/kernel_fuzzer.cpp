#include <algorithm>
#include <array>
#include <cstring>

#include "backend/emulator/emulator.hpp"
#include "harness.hpp"
#include "support/operations.hpp"
#include "support/ptx_image.hpp"

using namespace warpfuzz;
using namespace warpfuzz::fuzzing;

namespace {

constexpr uint32_t kThreads = 40;
constexpr uint64_t kBufferBytes = 1000;

/// An emulator with a small budget, and memory of each kind for a kernel to point into.
class Bench {
 public:
  explicit Bench(uint64_t schedule_seed) {
    backend_ = emulator::make_emulator({.memory_cap = uint64_t{16} << 20,
                                        .coverage = &coverage_,
                                        .on_finding = [](const Finding& /*finding*/) {},
                                        .on_printf = [](std::string_view /*text*/) {},
                                        .on_line = [](std::string_view, uint32_t, bool) {}});
    backend_->begin_case({.schedule_seed = schedule_seed, .instruction_budget = 500});
    for (DeviceAddress& buffer : buffers_) buffer = backend_->allocate(kBufferBytes, {.api = "cudaMalloc"});
    testing::fill(*backend_, buffers_[0], std::byte{1}, kBufferBytes);
    backend_->map_host(buffers_[2] = kPinnedAddress, pinned_.data(), kBufferBytes,
                       {.kind = MemoryKind::Pinned});
    backend_->release(buffers_[3], {});
  }

  void run(const testing::PtxImage& image, std::string_view kernel_name) {
    const std::optional<KernelId> kernel =
        backend_->find_kernel(backend_->load_module(image.wrapper(), 0), kernel_name);
    if (!kernel) return;
    const KernelInfo& info = backend_->kernel_info(*kernel);
    const Dim3 block = info.required_block.value_or(Dim3{kThreads});
    // The runtime lets no such launch through.
    if (std::max({block.x, block.y, block.z}) > 1024 || block.volume() - 1 >= 1024 ||
        info.static_shared_bytes > DeviceModel().shared_bytes_per_block_opt_in) {
      return;
    }
    testing::launch(*backend_, {.kernel = *kernel,
                                .shape = {.grid = {3}, .block = block, .dynamic_shared_bytes = 256},
                                .parameters = arguments_for(info),
                                .max_resident_blocks = 2,
                                .wants_footprint = true});
  }

 private:
  /// Not where the bytes are, so that an input means the same in every process.
  static constexpr DeviceAddress kPinnedAddress = 0x7f0000000000;

  /// Parameters of eight bytes point in turn to set, unset, pinned and freed memory. The others are a count.
  std::vector<std::byte> arguments_for(const KernelInfo& info) const {
    std::vector<std::byte> bytes(info.parameter_bytes);
    size_t pointers = 0;
    for (const auto [offset, size, form] : info.parameters) {
      const uint64_t value = size >= 8 ? buffers_[pointers++ % buffers_.size()] : kThreads;
      if (size != 0) std::memcpy(&bytes[offset], &value, std::min<size_t>(size, sizeof value));
    }
    return bytes;
  }

  Coverage coverage_;
  std::vector<std::byte> pinned_ = std::vector<std::byte>(kBufferBytes);
  std::unique_ptr<Backend> backend_;
  std::array<DeviceAddress, 4> buffers_{};
};

}  // namespace

/// Decodes the kernel named `k` and runs it with every checker on. Whatever it does may be a finding or a
/// refusal, but must leave the emulator whole.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    accepts([&] { Bench(size % 2).run(testing::PtxImage(text_of(data, size)), "k"); });
  } catch (const MemoryCapExceeded&) {
    return 0;
  }
  return 0;
}
