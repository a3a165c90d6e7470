#include <fmt/core.h>

#include <memory>

#include "cli/case_options.hpp"
#include "cli/command.hpp"
#include "cli/values.hpp"
#include "harness/campaign/campaign.hpp"
#include "harness/campaign/resume.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

struct FuzzOptions : CaseOptions {
  CampaignSettings campaign;
};

int fuzz(const FuzzOptions& options, const std::string& program) {
  const Targets targets = options.targets();
  make_folder(options.common.out_folder);
  CampaignSettings campaign = options.campaign;
  campaign.jobs = options.common.job_count();
  campaign.resume = !options.no_corpus;
  campaign.yields = latest_yields(options.common.out_folder, targets);
  if (!campaign.resume) campaign.yields.clear();
  Session session = options.start_session(program, campaign.jobs);
  session.console().print(fmt::format("fuzzing {} for {} in {}, with --seed {}",
                                      counted(targets.size(), "target"), duration_text(campaign.seconds),
                                      counted(campaign.jobs, "job"), session.settings().seed));
  run_campaign(session, targets, campaign);
  return options.finish_session(session, "fuzz");
}

}  // namespace

Action declare_fuzz(OptionList& options) {
  const auto chosen = std::make_shared<FuzzOptions>();
  options.value("--time", "TIME", "For all the targets together (default: 10m)",
                [chosen](const std::string& text) { chosen->campaign.seconds = parse_duration(text); });
  chosen->common.declare_jobs(options);
  options.value("--disk-cap", "SIZE",
                "For the corpus under --out, in equal parts for the targets (default: 1G)",
                [chosen](const std::string& text) { chosen->campaign.disk_cap = parse_size(text); });
  options.flag("--stop-at-first", "Stop after the first failing case",
               [chosen] { chosen->campaign.stop_at_first = true; });
  chosen->declare_for_search(options);
  return [chosen](const std::string& program) { return fuzz(*chosen, program); };
}

}  // namespace warpfuzz
