#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warpfuzz::gpu {

struct CardSummary {
  std::string name;
  int architecture = 0;  ///< Such as 90.
  uint32_t multiprocessors = 0;
  uint64_t total_bytes = 0;
  uint64_t free_bytes = 0;  ///< Only a thorough survey fills it in.
  bool virtual_memory = false;
};

struct Survey {
  std::string problem;  ///< Why the GPU back end cannot run; empty if it can.
  std::string driver_path;
  int driver_version = 0;  ///< Such as 13000.
  std::vector<CardSummary> cards;
};

/// Asks the driver in a child process, so that this one never touches CUDA. Call it before starting threads.
/// A thorough survey also opens each card and runs a kernel on it.
Survey survey_gpus(bool thorough);

}  // namespace warpfuzz::gpu
