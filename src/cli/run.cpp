#include "harness/run/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/command.hpp"
#include "cli/common_options.hpp"
#include "cli/export.hpp"
#include "cli/values.hpp"
#include "cli/versions.hpp"
#include "device/control.hpp"
#include "harness/session/console.hpp"
#include "reports/output/coverage_text.hpp"
#include "reports/output/json.hpp"
#include "reports/output/text.hpp"
#include "reports/signature.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

/// A whole program's launches are far larger than a generated case's.
constexpr uint64_t kInstructionBudget = 20'000'000'000;
constexpr double kKernelTimeout = 60;
/// CUDA promises this alignment, and a program that was not written for warpfuzz may rely on it.
constexpr uint32_t kAlignment = 256;

struct ProgramOptions {
  CommonOptions common;
  std::vector<std::string> command;
  std::vector<std::string> kernels;
  double seconds = run::Job{}.seconds;
  ExportRequest export_request;
};

void select_kernels(const std::vector<std::string>& globs, run::Settings& settings) {
  if (!globs.empty() && settings.gpu)
    throw Refusal("--kernel is for the emulator; a GPU guards the memory of every kernel");
  const std::string text = join(globs, "\n");
  if (globs.size() > run::Settings::kMaxKernelGlobs || text.size() >= settings.kernel_globs.size()) {
    throw Refusal(fmt::format("--kernel takes at most {} globs, of under {} characters in all",
                              run::Settings::kMaxKernelGlobs, settings.kernel_globs.size()));
  }
  text.copy(settings.kernel_globs.data(), text.size());
}

run::Settings settings_of(const ProgramOptions& options) {
  const CommonOptions& common = options.common;
  const ExecutionSettings execution = common.execution_for(1);
  run::Settings settings = {
      .checks = execution.checks,
      .gpus = execution.gpus,
      .report_same_value_stores = execution.report_same_value_stores,
      .memory_cap = execution.memory_cap,
      .launches = {common.seed.value_or(0), execution.instruction_budget, false, execution.sample_blocks},
      .may_accept = !common.suppressions.empty() || !common.baseline.empty()};
  std::string_view device = common.device.empty() ? device::device_models().front().name : common.device;
  if (execution.gpu) {
    settings.gpu = execution.gpu;
    device = execution.gpu->nearest_model.data();
  }
  device.copy(settings.device.data(), settings.device.size() - 1);
  select_kernels(options.kernels, settings);
  settings.export_request = options.export_request;
  std::vector<std::string> words = common.replay_words;
  words.insert(words.end(), {"--out", common.out_folder});
  if (common.seed) words.insert(words.end(), {"--seed", std::to_string(*common.seed)});
  shell_command(words).copy(settings.common_options.data(), settings.common_options.size() - 1);
  return settings;
}

std::string rerun_command(const ProgramOptions& options, const std::string& program) {
  const CommonOptions& common = options.common;
  std::vector<std::string> words = {program, "run"};
  if (common.seed) words.insert(words.end(), {"--seed", std::to_string(*common.seed)});

  words.insert(words.end(), common.replay_words.begin(), common.replay_words.end());
  words.emplace_back("--");
  words.insert(words.end(), options.command.begin(), options.command.end());
  return shell_command(words);
}

std::string device_of(const run::Settings& settings) {
  return settings.gpu ? settings.gpu->card_name.data() : settings.device.data();
}

/// `Architectures` sorts the code that ran by what the card would have done with it.
struct Architectures {
  explicit Architectures(const std::set<CodeChoice>& code) {
    const auto add = [](std::vector<std::string>& names, const std::string& name) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    };
    for (const CodeChoice& choice : code) {
      add(taken, choice.taken);
      if (choice.on_card.empty()) {
        add(too_new, choice.taken);
      } else if (choice.on_card != choice.taken) {
        add(other_machine_code, choice.on_card);
      }
    }
  }

  std::string text() const {
    std::string words = taken.empty() ? "" : ", code for " + join(taken, " and ");
    if (!other_machine_code.empty())
      words += fmt::format(" (the card would run machine code for {}, which has no PTX here)",
                           join(other_machine_code, " and "));
    if (!too_new.empty()) words += fmt::format(" (the card could not run {})", join(too_new, " or "));
    return words;
  }

  std::vector<std::string> taken;
  std::vector<std::string> other_machine_code;
  std::vector<std::string> too_new;
};

std::string launches_text(const run::Outcome& outcome) {
  std::string text = counted(outcome.launches, "launch", "es");
  if (outcome.unchecked_launches != 0)
    text += fmt::format(" ({} merely executed)", with_commas(outcome.unchecked_launches));
  if (outcome.repeated_launches != 0)
    text += fmt::format(" ({})", counted(outcome.repeated_launches, "exact repeat"));
  return text + outcome.sampling.text();
}

std::string host_work_text(const run::Outcome& outcome) {
  std::string text =
      outcome.library_calls == 0 ? "" : " and " + counted(outcome.library_calls, "library call");
  if (outcome.operator_calls != 0) text += " and " + counted(outcome.operator_calls, "host-side operator");
  return text;
}

std::string summary(const FindingLog& log, const run::Outcome& outcome, const run::Settings& settings,
                    double seconds) {
  return fmt::format(
      "{}{}: {}{} in {}, device {}{}, seed {}, {}{}", outcome.refusals.empty() ? "" : "not fully checked; ",
      findings_tally(log), launches_text(outcome), host_work_text(outcome),
      counted(outcome.cuda_processes, "process", "es"), device_of(settings),
      Architectures(outcome.code).text(), settings.launches.schedule_seed, duration_text(seconds),
      outcome.program_status == 0 ? ""
                                  : fmt::format("; the program's status was {}", outcome.program_status));
}

std::string run_json(const ProgramOptions& options, const FindingLog& log, const run::Outcome& outcome,
                     const run::Settings& settings, double seconds) {
  JsonResults results = results_of("run", log);
  const Architectures architectures(outcome.code);
  append(results.fields, {{"program", options.command},
                          {"program_status", static_cast<uint64_t>(outcome.program_status)},
                          {settings.gpu ? "gpu" : "device", device_of(settings)},
                          {"architectures", architectures.taken},
                          {"other_machine_code", architectures.other_machine_code},
                          {"too_new_architectures", architectures.too_new},
                          {"seed", settings.launches.schedule_seed},
                          {"interrupted", outcome.interrupted},
                          {"launches", outcome.launches},
                          {"unchecked_launches", outcome.unchecked_launches},
                          {"repeated_launches", outcome.repeated_launches},
                          {"sampled_launches", outcome.sampling.launches},
                          {"sampled_blocks", outcome.sampling.blocks_run},
                          {"left_out_blocks", outcome.sampling.blocks_left_out},
                          {"library_calls", outcome.library_calls},
                          {"operator_calls", outcome.operator_calls},
                          {"unlaunched_kernels", unlaunched_kernels(outcome.lines)},
                          {"processes", outcome.cuda_processes},
                          {"death_tests", outcome.death_tests},
                          {"left_daemons", outcome.left_daemons},
                          {"errors", outcome.refusals},
                          {"seconds", seconds}});
  return results_to_json(results);
}

bool lacks_host_lines(const ReportedFinding& reported) {
  const SourceFrame* frame = blamed_frame(reported.finding);
  return reported.target.empty() && frame != nullptr && frame->line == 0 && frame->ptx_line == 0;
}

void note_retrial(RecordWriter& records, const run::Job& job, const run::Outcome& outcome) {
  records.add_retrial({.program_command = job.replay_command,
                       .gpu = job.settings.gpu ? job.settings.gpu->card_name.data() : "",
                       .checks = job.settings.checks,
                       .findings = outcome.findings,
                       .kernels = outcome.lines.kernels()});
}

void finish_records(RecordWriter& records, const FindingLog& log, run::Outcome& outcome, double seconds) {
  records.update("", [&](TargetRecord& record) {
    record.counts["launches"] = outcome.launches;
    record.seconds = seconds;
    record.lines = outcome.lines;
    record.error = join(outcome.refusals, "; ");
    for (const ReportedFinding& reported : log.findings()) {
      if (reported.target.empty()) record.occurrences[reported.signature] = reported.occurrences;
    }
  });
  if (std::string failure = records.finish(outcome.interrupted, log); !failure.empty())
    outcome.refusals.push_back(std::move(failure));
}

void name_what_was_left_out(Console& console, const run::Outcome& outcome) {
  console.warn(unlaunched_kernels_text(outcome.lines));
  if (outcome.death_tests > 0)
    console.warn(counted(outcome.death_tests, "crash", "es") + " in death tests, as they expect");
  if (outcome.left_daemons)
    console.warn("the program has left a daemon running, which is not followed any further");
  for (const std::string& refusal : outcome.refusals) console.warn(refusal);
}

int run_program(const ProgramOptions& options, const std::string& program) {
  require_writable(options.common.json_path);
  const Stopwatch stopwatch;
  const run::Job job = {options.command, settings_of(options), rerun_command(options, program),
                        options.seconds};
  const run::Settings& settings = job.settings;
  FindingLog log(options.common.suppressions, options.common.baseline);
  Console console;
  RecordWriter records({options.common.out_folder, "run", program, options.common.replay_words,
                        settings.launches.schedule_seed, versions()},
                       [&](const std::string& text) { console.warn(text); });
  run::Outcome outcome = run::check_program(job, log, records);
  const double seconds = stopwatch.seconds();
  // A block that was left out may still have an earlier finding.
  if (outcome.refusals.empty() && outcome.sampling.launches == 0) note_retrial(records, job, outcome);
  finish_records(records, log, outcome, seconds);
  if (std::ranges::any_of(log.findings(), lacks_host_lines))
    console.warn("compile with -g to see the lines of host code");
  name_what_was_left_out(console, outcome);
  console.warn(summary(log, outcome, settings, seconds));
  if (!options.common.json_path.empty())
    write_file_atomically(options.common.json_path, run_json(options, log, outcome, settings, seconds));
  if (!outcome.refusals.empty()) return kExitRefused;
  return log.findings().empty() ? outcome.program_status : kExitFindings;
}

std::shared_ptr<ProgramOptions> declare_program(OptionList& options) {
  const auto chosen = std::make_shared<ProgramOptions>();
  chosen->common.execution.instruction_budget = kInstructionBudget;
  chosen->common.gpu.defaults() = {.alignment = kAlignment, .kernel_timeout = kKernelTimeout};
  options.operands("PROGRAM", "After --: the program and its arguments", chosen->command, true);
  options.value("--time", "TIME", "End the program after this long, with status 2 (default: no limit)",
                [chosen](const std::string& text) { chosen->seconds = parse_duration(text); });
  options.value("--kernel", "GLOB",
                "Check only these kernels, and merely execute the others; may be repeated",
                [chosen](const std::string& glob) {
                  if (glob.empty() || glob.find('\n') != std::string::npos)
                    throw Refusal("expected a kernel's name or a glob");
                  chosen->kernels.push_back(glob);
                  chosen->common.replay_words.insert(chosen->common.replay_words.end(), {"--kernel", glob});
                });
  chosen->common.declare(options);
  return chosen;
}

}  // namespace

Action declare_run(OptionList& options) {
  return [chosen = declare_program(options)](const std::string& program) {
    return run_program(*chosen, program);
  };
}

Action declare_export_of_run(OptionList& options) {
  const auto to = std::make_shared<ExportOptions>();
  to->declare(options);
  return [to, chosen = declare_program(options)](const std::string& program) {
    to->require_sense(chosen->common);
    chosen->export_request = {to->folder, to->signature};
    const int status = run_program(*chosen, program);
    return status == kExitRefused && !to->is_written() ? status : to->finish();
  };
}

}  // namespace warpfuzz
