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

/// `CommonOptions` holds the options of every command that runs device code.
struct CommonOptions {
  std::string command;  ///< The run is recorded under this name of the command.
  std::string out_folder = std::string(kDefaultOutFolder);
  std::optional<uint64_t> seed;
  std::string device;  ///< This is the pinned model's own name, or is empty.
  std::string json_path;
  Suppressions suppressions;
  Baseline baseline;
  ExecutionSettings execution;  ///< These settings lack the memory cap, which `execution_for` adds.
  std::optional<uint64_t> memory_cap;
  std::optional<uint64_t> jobs;
  GpuOptions gpu;
  /// This holds the options given that decide what is found, which a command that reproduces a finding must
  /// repeat.
  std::vector<std::string> replay_words;

  /// This object must outlive the parsing.
  void declare(OptionList& options);

  /// Adds `--jobs`, for a command that works in parallel.
  void declare_jobs(OptionList& options);

  /// Returns `--jobs` if it was given. The default is one job for each GPU, or on the emulator what this
  /// machine's limits allow.
  uint64_t job_count() const;
  /// Returns the settings with the memory cap that was given, or else with one that lets `workers` fit this
  /// machine.
  ExecutionSettings execution_for(uint64_t workers) const;
};

/// Throws a `Refusal` now if a result could not be written there at the end. An empty path is fine.
void require_writable(const std::string& path);

}  // namespace warpfuzz
