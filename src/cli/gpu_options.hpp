#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/gpu/survey.hpp"
#include "cli/option_list.hpp"
#include "harness/workers/gpu_use.hpp"

namespace warpfuzz {

/// `GpuOptions` holds `--backend`, and the options that only a GPU takes.
class GpuOptions {
 public:
  /// Declares the options, and adds those that a replay needs too to `replay_words`. Both arguments must
  /// outlive the parsing.
  void declare(OptionList& options, std::vector<std::string>& replay_words);
  /// Adds `--size`, for a command that generates cases.
  void declare_size(OptionList& options);

  /// A command with other defaults changes these before the parsing.
  gpu::Settings& defaults() { return use_.settings; }

  bool is_chosen() const { return is_chosen_; }

  /// Returns the machine's GPUs. Throws a `Refusal` that says why if there is none to use.
  const gpu::Survey& survey() const;
  /// Returns nothing for the emulator. Throws a `Refusal` if the options do not go together, or there is no
  /// GPU.
  std::optional<GpuUse> use_for(uint64_t jobs, const std::string& pinned_device,
                                std::optional<uint64_t> memory_cap) const;

 private:
  bool is_chosen_ = false;
  GpuUse use_;
  std::string needs_gpu_;  ///< This is an option that was given and that the emulator has no use for.
  mutable std::optional<gpu::Survey> survey_;
};

/// Takes the value of `--backend`, and throws a `Refusal` if it names none.
bool names_gpu_backend(const std::string& text);

/// Returns the device model of the same name, or else of the nearest architecture.
std::string_view model_nearest_to(const gpu::CardSummary& card);

}  // namespace warpfuzz
