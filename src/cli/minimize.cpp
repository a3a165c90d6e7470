#include "harness/minimize/minimize.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <limits>
#include <memory>

#include "cli/case_options.hpp"
#include "cli/command.hpp"
#include "cli/values.hpp"
#include "harness/session/interrupt.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

struct MinimizeOptions : CaseOptions {
  std::vector<std::string> paths;
  double seconds = 600;

  std::optional<uint32_t> attempts;
};

void print_each(Console& console, std::string_view verdict, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) console.print(fmt::format("{:<7} {}", verdict, printable(path)));
}

/// A GPU misses much, so a case that passes there need not be fixed.
void print_ungrouped(Console& console, const UngroupedCases& left, bool on_gpu) {
  print_each(console, on_gpu ? "not reproduced" : "fixed", left.fixed);
  print_each(console, "stale", left.stale);
  print_each(console, "skipped", left.skipped);
  print_each(console, "damaged", left.damaged);
  for (const std::string& path : left.unfinished)
    console.print(fmt::format("partial {} is not fully shrunk", printable(path)));
  if (!left.passing.empty())
    console.print(fmt::format("passing {}, saved for no finding that this run looks for",
                              counted(left.passing.size(), "case")));
  if (!left.not_run.empty()) {
    console.print(fmt::format("not run {}{}", counted(left.not_run.size(), "case"),
                              was_interrupted() ? "" : ", for want of --time"));
  }
}

/// Refuses if none of the paths exists. A path that is missing among others is only listed, like a damaged
/// case.
void require_any(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    std::error_code unknown;
    if (std::filesystem::exists(path, unknown) || unknown) return;
  }
  throw Refusal("there is no file or folder " + paths.front());
}

int minimize(const MinimizeOptions& options, const std::string& program) {
  require_any(options.paths);
  const bool on_gpu = options.common.gpu.is_chosen();
  const uint32_t attempts = on_gpu ? 30 : 10;
  const uint64_t jobs = options.common.job_count();
  const MinimizeSettings settings = {{family_of(options.patterns), jobs, options.attempts.value_or(attempts)},
                                     options.seconds};
  Session session = options.start_session(program, jobs);
  const UngroupedCases left = minimize_paths(session, options.paths, settings);
  print_ungrouped(session.console(), left, on_gpu);
  const int status = options.finish_session(session, "minimize",
                                            {{on_gpu ? "not_reproduced_cases" : "fixed_cases", left.fixed},
                                             {"passing_cases", left.passing},
                                             {"stale_cases", left.stale},
                                             {"skipped_cases", left.skipped},
                                             {"damaged_cases", left.damaged},
                                             {"not_run_cases", left.not_run},
                                             {"unfinished_cases", left.unfinished}});
  const bool is_whole =
      left.stale.empty() && left.skipped.empty() && left.damaged.empty() && left.not_run.empty();
  return is_whole ? status : kExitRefused;
}

}  // namespace

Action declare_minimize(OptionList& options) {
  const auto chosen = std::make_shared<MinimizeOptions>();
  options.operands("CASE_OR_DIR", "Case files, libFuzzer artefacts, or folders that hold them", chosen->paths,
                   true);
  options.value("--time", "TIME", "For the whole command (default: 10m)",
                [chosen](const std::string& text) { chosen->seconds = parse_duration(text); });
  chosen->shrink_seconds = std::numeric_limits<double>::infinity();
  chosen->declare_shrink_time(options, "its share of --time");
  chosen->common.declare_jobs(options);
  options.value("--attempts", "N",
                "Runs that decide whether a case is fixed or flaky (default: 10; 30 on a GPU)",
                [chosen](const std::string& text) { chosen->attempts = parse_count(text, 1, 100'000); });
  chosen->declare_for_saved_cases(options);
  return [chosen](const std::string& program) { return minimize(*chosen, program); };
}

}  // namespace warpfuzz
