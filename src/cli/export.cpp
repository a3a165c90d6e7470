#include "cli/export.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <memory>

#include "cli/case_options.hpp"
#include "cli/command.hpp"
#include "harness/replay/case_sources.hpp"
#include "harness/workers/runner.hpp"
#include "reports/signature.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

struct CaseExportOptions : CaseOptions {
  ExportOptions to;
  std::vector<std::string> paths;
};

/// The source may have changed since the case was saved, so its signature is only a preference.
std::string choose_finding(Session& session, const Outcome& outcome, const CaseFile& saved,
                           const std::string& wanted) {
  std::string chosen;
  for (const Finding& finding : outcome.findings) {
    std::string signature = signature_of(finding, session.log().sources());
    const std::string& preferred = wanted.empty() ? saved.signature : wanted;
    if (!preferred.empty() && starts_signature(preferred, signature)) return signature;
    if (wanted.empty() && chosen.empty() && !session.accepts(finding, saved.target))
      chosen = std::move(signature);
  }
  if (chosen.empty())
    throw Refusal(fmt::format("the case has no {}finding on the emulator, so there is nothing to export",
                              wanted.empty() ? "" : "such "));
  return chosen;
}

int export_case(CaseExportOptions& options, const std::string& program) {
  options.to.require_sense(options.common);
  if (options.paths.size() != 1) throw Refusal("name one case, or a program after --");
  const LoadedCase loaded = load_runnable(options.paths.front(), family_of(options.patterns));
  // It finds nothing new, so it leaves no records.
  options.common.command.clear();
  Session session = options.start_session(program, 1);
  SessionSettings settings = session.settings();
  Runner runner(settings, target_named(loaded.saved.target), [] {});
  const auto run = [&] {
    return runner.run({loaded.seed, loaded.saved.choices}, session.device_for(loaded.saved),
                      {.request = {.describe = true, .expected = loaded.saved.digest}, .fresh_worker = true});
  };
  const Outcome outcome = run();
  if (outcome.report.status == CaseStatus::Stale)
    throw Refusal("the case is stale: its property now makes another input of it");
  const std::string signature = choose_finding(session, outcome, loaded.saved, options.to.signature);
  settings.execution.export_request = {options.to.folder, signature};
  run();
  return options.to.finish();
}

}  // namespace

void ExportOptions::declare(OptionList& options) {
  options.value("-o,--output", "DIR", "The folder for the reproducer", folder);
  options.value("--signature", "TEXT", "Of several findings, the one with this signature or kind", signature);
}

void ExportOptions::require_sense(const CommonOptions& common) const {
  if (folder.empty()) throw Refusal("name the reproducer's folder with -o DIR");
  if (common.gpu.is_chosen())
    throw Refusal("a reproducer is recorded on the emulator; leave out --backend gpu");
  if (!common.json_path.empty()) throw Refusal("export has no results for --json");
}

bool ExportOptions::is_written() const {
  std::error_code absent;
  return std::filesystem::exists(std::filesystem::path(folder) / kReproducerFile, absent);
}

int ExportOptions::finish() const {
  const std::string path = short_path(std::filesystem::path(folder) / kReproducerFile);
  if (!is_written())
    throw Refusal(
        fmt::format("there was no {}finding that a reproducer could hold", signature.empty() ? "" : "such "));
  Console().print(fmt::format("wrote {}; its first lines say how to build and run it", printable(path)));
  return kExitClean;
}

Action declare_export(OptionList& options) {
  const auto chosen = std::make_shared<CaseExportOptions>();
  options.operands("CASE", "A finding's case; or after --, a program with its arguments, as for 'run'",
                   chosen->paths, true);
  chosen->to.declare(options);
  chosen->declare_for_saved_cases(options);
  return [chosen](const std::string& program) { return export_case(*chosen, program); };
}

}  // namespace warpfuzz
