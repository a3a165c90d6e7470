#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/gpu_options.hpp"
#include "cli/option_list.hpp"
#include "harness/workers/shared_state.hpp"
#include "reports/baseline.hpp"
#include "reports/suppressions.hpp"

namespace warpfuzz {

inline constexpr std::string_view kDefaultOutFolder = "warpfuzz-out";

/// The options of every command that runs device code.
struct CommonOptions {
  std::string command;  ///< Its name, under which the run is recorded.
  std::string out_folder = std::string(kDefaultOutFolder);
  std::optional<uint64_t> seed;
  std::string device;  ///< A model's own name, or empty.
  std::string json_path;
  Suppressions suppressions;
  Baseline baseline;
  ExecutionSettings execution;  ///< Without the memory cap; see `execution_for`.
  std::optional<uint64_t> memory_cap;
  std::optional<uint64_t> jobs;
  GpuOptions gpu;
  /// The options given that decide what is found, which a command that reproduces a finding must repeat.
  std::vector<std::string> replay_words;

  /// This object must outlive the parsing.
  void declare(OptionList& options);

  /// Adds `--jobs`, for a command that works in parallel.
  void declare_jobs(OptionList& options);

  /// `--jobs`, or else one for each GPU, or on the emulator what this machine's limits allow.
  uint64_t job_count() const;
  /// With the memory cap that was given, or else one that lets `workers` fit this machine.
  ExecutionSettings execution_for(uint64_t workers) const;
};

/// Throws a `Refusal` now if a result could not be written there at the end. An empty path is fine.
void require_writable(const std::string& path);

}  // namespace warpfuzz
