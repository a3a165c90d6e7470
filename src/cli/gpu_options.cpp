#include "cli/gpu_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "cli/values.hpp"
#include "device/control.hpp"
#include "support/errors.hpp"
#include "support/machine.hpp"

namespace warpfuzz {
namespace {

bool is_second_of(const std::string& text, std::string_view first, std::string_view second) {
  if (text != first && text != second)
    throw Refusal(fmt::format("expected {} or {}, not '{}'", first, second, text));
  return text == second;
}

uint32_t parse_alignment(const std::string& text) {
  const uint64_t bytes = parse_count(text, 1, 256);
  if (!std::has_single_bit(bytes)) throw Refusal(fmt::format("expected a power of two, not '{}'", text));
  return static_cast<uint32_t>(bytes);
}

}  // namespace

bool names_gpu_backend(const std::string& text) { return is_second_of(text, "emulator", "gpu"); }

void GpuOptions::declare(OptionList& options, std::vector<std::string>& replay_words) {
  const auto flag = [&](const std::string& name, std::string help, bool& field, bool value) {
    options.flag(name, "GPU: " + std::move(help), [this, name, &field, value, &replay_words] {
      field = value;
      needs_gpu_ = name;
      replay_words.push_back(name);
    });
  };
  const auto value = [&](const std::string& name, std::string value_name, std::string help,
                         OptionList::Apply apply) {
    options.value(name, std::move(value_name), "GPU: " + std::move(help),
                  [this, name, apply = std::move(apply), &replay_words](const std::string& text) {
                    apply(text);
                    needs_gpu_ = name;
                    replay_words.insert(replay_words.end(), {name, text});
                  });
  };
  options.value("--backend", "emulator|gpu", "What runs the kernels (default: emulator)",
                [this, &replay_words](const std::string& text) {
                  const bool was_chosen = std::exchange(is_chosen_, names_gpu_backend(text));
                  if (was_chosen || is_chosen_) replay_words.insert(replay_words.end(), {"--backend", text});
                });

  gpu::Settings& settings = use_.settings;
  value("--kernel-timeout", "TIME",
        fmt::format("a kernel that runs longer is a hang (default: {:g}s)", settings.kernel_timeout),
        [&settings](const std::string& text) { settings.kernel_timeout = parse_duration(text); });
  value("--alignment", "BYTES",
        fmt::format("of allocations that end at an unmapped page (default: {})", settings.alignment),
        [&settings](const std::string& text) { settings.alignment = parse_alignment(text); });
  flag("--machine-code", "run the shipped machine code rather than the PTX, without coverage",
       settings.machine_code, true);
  flag("--no-managed-memory", "refuse a target that uses managed memory", settings.managed_memory, false);
  flag("--allow-hangs", "also run cases that are known to hang", use_.allow_hangs, true);
}

void GpuOptions::declare_size(OptionList& options) {
  options.value("--size", "small|large", "GPU: large scales generated cases to the card's memory",
                [this](const std::string& text) { use_.large = is_second_of(text, "small", "large"); });
}

const gpu::Survey& GpuOptions::survey() const {
  if (!survey_) survey_ = gpu::survey_gpus(false);
  if (survey_->problem.empty()) return *survey_;
  throw Refusal(fmt::format("--backend gpu: {}. Leave the option out to use the emulator", survey_->problem));
}

std::optional<GpuUse> GpuOptions::use_for(uint64_t jobs, const std::string& pinned_device,
                                          std::optional<uint64_t> memory_cap) const {
  if (!is_chosen_ && (use_.large || !needs_gpu_.empty()))
    throw Refusal(fmt::format("{} needs --backend gpu", use_.large ? "--size large" : needs_gpu_));
  if (!is_chosen_) return std::nullopt;
  const std::vector<gpu::CardSummary>& cards = survey().cards;
  if (!pinned_device.empty())
    throw Refusal("--device chooses a model for the emulator; CUDA_VISIBLE_DEVICES chooses among GPUs");
  GpuUse use = use_;
  use.cards = static_cast<uint32_t>(cards.size());
  use.jobs_per_card = static_cast<uint32_t>((jobs + use.cards - 1) / use.cards);
  use.large_memory_cap = memory_cap.value_or(machine_limits().memory_bytes / 3 * 2 / jobs);
  cards.front().name.copy(use.card_name.data(), use.card_name.size() - 1);
  model_nearest_to(cards.front()).copy(use.nearest_model.data(), use.nearest_model.size() - 1);
  survey().driver_path.copy(use.driver_path.data(), use.driver_path.size() - 1);
  return use;
}

std::string_view model_nearest_to(const gpu::CardSummary& card) {
  const auto distance = [&](const DeviceModel& model) {
    return card.name.starts_with(model.product) ? -1 : std::abs(model.architecture() - card.architecture);
  };
  return std::ranges::min_element(device::device_models(), {}, distance)->name;
}

}  // namespace warpfuzz
