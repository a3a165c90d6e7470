#include <fmt/core.h>

#include <memory>

#include "cli/command.hpp"
#include "cli/common_options.hpp"
#include "cli/versions.hpp"
#include "device/control.hpp"
#include "harness/session/console.hpp"
#include "harness/session/targets.hpp"
#include "reports/output/json.hpp"
#include "support/files.hpp"
#include "support/machine.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

struct Machine {
  MachineLimits limits = machine_limits();
  gpu::Survey survey = gpu::survey_gpus(true);
};

std::string gibibytes(uint64_t bytes) {
  return fmt::format("{:.1f} GiB", static_cast<double>(bytes) / (1 << 30));
}

std::string cuda_version(int number) { return fmt::format("{}.{}", number / 1000, number % 1000 / 10); }

std::vector<std::string> model_names() {
  std::vector<std::string> names;
  for (const DeviceModel& model : device::device_models()) names.emplace_back(model.name);
  return names;
}

std::string card_text(const gpu::CardSummary& card) {
  return fmt::format("{}: sm_{}, {} multiprocessors, {} free of {}; most like the model {}{}", card.name,
                     card.architecture, card.multiprocessors, gibibytes(card.free_bytes),
                     gibibytes(card.total_bytes), model_nearest_to(card),
                     card.virtual_memory ? "" : "; canaries only, since it cannot map memory");
}

void print(const Machine& machine) {
  Console console;
  const auto row = [&](std::string_view name, const std::string& value) {
    console.print(fmt::format("{:<9} {}", name, printable(value)));
  };
  for (const auto& [name, version] : versions()) row(name, version);
  row("machine", fmt::format("{} and {} for this process", counted(machine.limits.cpus, "CPU"),
                             gibibytes(machine.limits.memory_bytes)));
  row("targets", std::to_string(all_targets().size()));
  row("emulator", fmt::format("ready, for {} at a time; models {}",
                              counted(default_jobs(machine.limits), "job"), join(model_names(), ", ")));
  const gpu::Survey& survey = machine.survey;
  if (survey.driver_version != 0)
    row("driver", fmt::format("{}, for CUDA {}", survey.driver_path, cuda_version(survey.driver_version)));
  for (size_t i = 0; i < survey.cards.size(); ++i) row(fmt::format("GPU {}", i), card_text(survey.cards[i]));
  row("gpu", survey.problem.empty() ? "ready: a test kernel ran on " + counted(survey.cards.size(), "GPU")
                                    : "not available: " + survey.problem);
}

std::string to_json(const Machine& machine) {
  const gpu::Survey& survey = machine.survey;
  JsonFields summary = {{"cpus", machine.limits.cpus},
                        {"memory_bytes", machine.limits.memory_bytes},
                        {"default_jobs", default_jobs(machine.limits)},
                        {"device_models", model_names()},
                        {"gpu_ready", survey.problem.empty()}};
  if (!survey.problem.empty()) summary.emplace_back("gpu_problem", survey.problem);
  if (survey.driver_version != 0) {
    summary.emplace_back("driver", survey.driver_path);
    summary.emplace_back("driver_cuda_version", cuda_version(survey.driver_version));
  }
  std::vector<JsonFields> cards;
  cards.reserve(survey.cards.size());
  for (const gpu::CardSummary& card : survey.cards) {
    cards.push_back({{"name", card.name},
                     {"architecture", fmt::format("sm_{}", card.architecture)},
                     {"multiprocessors", uint64_t{card.multiprocessors}},
                     {"total_bytes", card.total_bytes},
                     {"free_bytes", card.free_bytes},
                     {"virtual_memory", card.virtual_memory},
                     {"nearest_model", std::string(model_nearest_to(card))}});
  }
  return results_to_json({"doctor", {}, summary, {{"gpus", cards}}});
}

struct DoctorOptions {
  std::string json_path;
  bool needs_gpu = false;
};

int doctor(const DoctorOptions& options) {
  require_writable(options.json_path);
  const Machine machine;
  print(machine);
  if (!options.json_path.empty()) write_file_atomically(options.json_path, to_json(machine));
  return options.needs_gpu && !machine.survey.problem.empty() ? kExitRefused : kExitClean;
}

}  // namespace

Action declare_doctor(OptionList& options) {
  const auto chosen = std::make_shared<DoctorOptions>();
  options.value("--json", "FILE", "Write the machine's limits and GPUs as JSON", chosen->json_path);
  options.value("--backend", "emulator|gpu", "Exit with 2 unless this back end is ready",
                [chosen](const std::string& text) { chosen->needs_gpu = names_gpu_backend(text); });
  return [chosen](const std::string& /*program*/) { return doctor(*chosen); };
}

}  // namespace warpfuzz
