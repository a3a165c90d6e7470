#include <fmt/core.h>

#include <memory>

#include "cli/case_options.hpp"
#include "cli/command.hpp"
#include "cli/values.hpp"
#include "drivers/campaign.hpp"
#include "drivers/machine.hpp"
#include "reports/files.hpp"
#include "reports/strings.hpp"

namespace warpfuzz {
namespace {

struct FuzzOptions : CaseOptions {
  double seconds = 600;
  std::optional<uint64_t> jobs;
  bool stop_at_first = false;
};

int fuzz(const FuzzOptions& options, const std::string& program) {
  const Targets targets = options.targets();
  const uint64_t jobs = options.jobs ? *options.jobs : default_jobs(machine_limits());
  make_folder(options.common.out_folder);
  Session session = options.start_session(program, jobs);
  session.console().print(fmt::format("fuzzing {} for {} in {}, with --seed {}",
                                      counted(targets.size(), "target"), duration_text(options.seconds),
                                      counted(jobs, "job"), session.settings().seed));
  run_campaign(session, targets, {options.seconds, jobs, options.stop_at_first, !options.no_corpus});
  return options.finish_session(session, "fuzz");
}

}  // namespace

Action declare_fuzz(OptionList& options) {
  const auto chosen = std::make_shared<FuzzOptions>();
  options.value("--time", "TIME", "For all the targets together (default: 10m)",
                [chosen](const std::string& text) { chosen->seconds = parse_duration(text); });
  options.value("--jobs", "N", "Workers at a time (default: what this machine's limits allow)",
                [chosen](const std::string& text) { chosen->jobs = parse_count(text, 1, 1024); });
  options.flag("--stop-at-first", "Stop after the first failing case",
               [chosen] { chosen->stop_at_first = true; });
  chosen->declare_for_search(options);
  return [chosen](const std::string& program) { return fuzz(*chosen, program); };
}

}  // namespace warpfuzz
