#pragma once

#include <array>
#include <cstdint>

#include <climits>
#include "backend/gpu/settings.hpp"

namespace warpfuzz {

/// `GpuUse` says how a command uses the machine's GPUs. It is plain data, for shared memory.
struct GpuUse {
  gpu::Settings settings;
  bool allow_hangs = false;
  bool large = false;  ///< Fresh cases may fill a job's share of the card.
  uint32_t cards = 1;
  uint32_t jobs_per_card = 1;
  uint64_t large_memory_cap = 0;             ///< Takes the place of the memory cap in a large case.
  std::array<char, 96> card_name{};          ///< This names the first card.
  std::array<char, 32> nearest_model{};      ///< This names the device model that is most like that card.
  std::array<char, PATH_MAX> driver_path{};  ///< This is the path of NVIDIA's driver.
};

/// A large case gets this many times the host's and the kernels' time.
inline constexpr double kLargeTimeFactor = 15;

}  // namespace warpfuzz
