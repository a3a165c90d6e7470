#include "cli/case_options.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cli/command.hpp"
#include "cli/program_arguments.hpp"
#include "cli/python_files.hpp"
#include "cli/values.hpp"
#include "cli/versions.hpp"
#include "cuda/loader/linkage.hpp"
#include "harness/session/interrupt.hpp"
#include "harness/workers/gpu_rules.hpp"
#include "reports/output/coverage_text.hpp"
#include "reports/output/json.hpp"
#include "reports/output/text.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/random.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

/// Returns a seed that is short enough to type.
uint64_t fresh_seed() {
  const auto now = static_cast<uint64_t>(std::chrono::system_clock::now().time_since_epoch().count());
  return scramble(scramble(now) + static_cast<uint64_t>(getpid())) % 1'000'000'000;
}

void append_work(JsonFields& fields, const Tally& tally, const LineCoverage& lines) {
  append(fields, work_fields(tally.counts(), tally.seconds, lines));
  if (tally.kernel_seconds + tally.copy_seconds > 0)
    append(fields, {{"kernel_seconds", tally.kernel_seconds}, {"copy_seconds", tally.copy_seconds}});
}

std::string session_json(Session& session, std::string_view command, const Tally& total,
                         const JsonFields& extra, const JsonLists& lists) {
  JsonResults results = results_of(std::string(command), session.log());
  JsonFields& summary = results.fields;
  append(summary, {{"seed", session.settings().seed},
                   {"interrupted", was_interrupted()},
                   {"errors", session.problems()}});
  if (const auto& gpu = session.settings().execution.gpu)
    summary.emplace_back("gpu", std::string(gpu->card_name.data()));
  summary.insert(summary.end(), session.lists().begin(), session.lists().end());
  append(summary, extra);
  append_work(summary, total, session.lines());

  std::vector<JsonFields> targets;
  for (const TargetResult& result : session.results()) {
    JsonFields& fields = targets.emplace_back(JsonFields{{"target", result.target}});
    append_work(fields, result.tally, result.lines);
    if (!result.error.empty()) fields.emplace_back("error", result.error);
  }
  results.lists.insert(results.lists.end(), lists.begin(), lists.end());
  results.lists.emplace_back("targets", std::move(targets));
  return results_to_json(results);
}

}  // namespace

void CaseOptions::declare(OptionList& options) {
  common.replay_words = python_files_taken();
  options.value("--timeout", "TIME", "Host time for each case (default: 20s)",
                [this](const std::string& text) {
                  timeout_seconds = parse_duration(text);
                  common.replay_words.insert(common.replay_words.end(), {"--timeout", text});
                });
  declare_program_options(options);
  common.declare(options);
}

void CaseOptions::declare_for_corpus(OptionList& options) {
  corpus_folder = corpus_of_targets();
  options.operands("TARGET", "A name, a family or a glob (default: all but the planted defects)", patterns);
  options.value("--corpus", "DIR", "Saved cases, a folder for each target (default: the program's own)",
                [this](const std::string& path) {
                  std::error_code ignored;
                  if (!std::filesystem::is_directory(path, ignored))
                    throw Refusal(fmt::format("there is no folder {}", path));
                  corpus_folder = path;
                });
  options.flag("--no-corpus", "Start without saved cases", [this] { no_corpus = true; });
  declare(options);
}

void CaseOptions::declare_for_search(OptionList& options) {
  declare_for_corpus(options);
  declare_shrink_time(options, "30s");
  common.gpu.declare_size(options);
}

void CaseOptions::declare_for_saved_cases(OptionList& options) {
  options.value("--target", "PATTERN", "The family or target of artefacts that name none",
                [this](const std::string& text) {
                  patterns.push_back(text);
                  common.replay_words.insert(common.replay_words.end(), {"--target", text});
                });
  declare(options);
}

void CaseOptions::declare_shrink_time(OptionList& options, std::string_view shown_default) {
  options.value("--shrink-time", "TIME",
                fmt::format("At most this long for shrinking each finding (default: {})", shown_default),
                [this](const std::string& text) { shrink_seconds = parse_duration(text, true); });
}

Targets CaseOptions::targets() const {
  Targets selected = select_targets(patterns);
  std::erase_if(selected, [&](const Property* target) {
    const bool unsupported = devices_of(*target, common.device).empty();
    if (unsupported)
      Console().warn(
          fmt::format("leaving out {}: it supports only {}", target->name, join(target->devices, ", ")));
    return unsupported;
  });
  if (selected.empty())
    throw Refusal(fmt::format("no selected target supports the device model {}", common.device));
  const ExecutionSettings execution = common.execution_for(1);
  std::erase_if(selected, [&](const Property* target) {
    if (!is_withheld(execution, *target)) return false;
    Console().warn(fmt::format("leaving out {}: {}", target->name, kWithheldReason));
    return true;
  });
  if (selected.empty()) throw Refusal("no selected target is left");
  return selected;
}

Session CaseOptions::start_session(const std::string& program, uint64_t jobs) const {
  require_own_runtime();
  for (const std::string& warning : private_runtime_warnings()) Console().warn(warning);
  require_writable(common.json_path);
  if (has_taken_program() && common.gpu.is_chosen())
    throw Refusal(
        "a whole program is fuzzed on the emulator, since a GPU's context cannot be forked; 'run' takes a "
        "GPU");
  std::vector<std::string> replay_options = common.replay_words;
  std::ranges::copy(program_words(), std::back_inserter(replay_options));
  catch_interrupts();
  return {{.program = program,
           .execution = common.execution_for(jobs),
           .seed = common.seed ? *common.seed : fresh_seed(),
           .device = common.device,
           .out_folder = common.out_folder,
           .corpus_folder = no_corpus ? "" : corpus_folder,
           .timeout_seconds = timeout_seconds,
           .shrink_seconds = shrink_seconds,
           .replay_options = std::move(replay_options),
           .command = common.command,
           .versions = versions()},
          common.suppressions,
          common.baseline};
}

int CaseOptions::finish_session(Session& session, std::string_view command, const JsonFields& extra,
                                const JsonLists& lists) const {
  session.finish_records(was_interrupted());
  Tally total = session.total();
  total.seconds = session.seconds();
  const auto errors = static_cast<uint64_t>(std::ranges::count_if(
      session.results(), [](const TargetResult& result) { return !result.error.empty(); }));
  const std::string covered =
      command == "check" || command == "fuzz" || command == "mutate" ? coverage_to_text(session.lines()) : "";
  if (!covered.empty()) session.console().print(covered);
  // `corpus add` files a failing case without logging a finding, so it must not claim that there is none.
  const std::string verdict = command == "corpus add" ? "done" : findings_tally(session.log());
  session.console().print(
      fmt::format("{}{}{}: {}, {}",
                  was_interrupted()            ? "interrupted; "
                  : session.problems().empty() ? ""
                                               : "not fully checked; ",
                  verdict, errors == 0 ? "" : fmt::format(", {} not fully tested", counted(errors, "target")),
                  total.text(), duration_text(total.seconds)));
  if (!common.json_path.empty())
    write_file_atomically(common.json_path, session_json(session, command, total, extra, lists));
  // To be stopped is a campaign's usual end.
  const bool is_whole =
      errors == 0 && session.problems().empty() && (command == "fuzz" || !was_interrupted());
  return !is_whole ? kExitRefused : session.finding_count() > 0 ? kExitFindings : kExitClean;
}

}  // namespace warpfuzz
