#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/backend.hpp"

namespace warpfuzz::testing {

/// An emulator for kernels that misbehave. Their statements find these generic addresses in registers:
///
///     out, pinned, tile, stack   4,096 bytes each of device, host, shared and local memory
///     freed, unmapped            device memory, and pinned memory, that is gone
///     host                       memory that the device was never given
///     parameter, function        the first parameter, and the device function `nothing`
///
/// They also find their thread's index in `id`, and may use `a`, `d0` to `d3`, `r0` to `r7`, `p`, and the
/// arguments `x` and `y`.
class Bench {
 public:
  static constexpr size_t kBytes = 4096;

  explicit Bench(uint64_t memory_cap = uint64_t{64} << 20);
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench();

  /// Starts a new case. `declarations` go before the kernel.
  LaunchStatus run(const std::string& statements, LaunchShape shape = {{1}, {32}},
                   const std::string& declarations = "");
  /// Whether the host's memory is as it was, and a correct kernel still gives its result.
  bool is_whole();

  /// The page of `pinned`, which is registered as the program's own memory is.
  std::span<std::byte> pinned_page() const;

  uint64_t instruction_budget = 1'000'000;
  std::vector<Finding> findings;
  std::string printed;

 private:
  std::vector<std::byte> host_ = std::vector<std::byte>(kBytes);
  /// Three pages. Only the middle one is open.
  std::byte* pages_;
  std::unique_ptr<Backend> backend_;
  DeviceAddress out_;
};

}  // namespace warpfuzz::testing
