#include "harness/campaign/status.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <map>

#include "reports/output/json.hpp"
#include "reports/records/reader.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

/// The tasks of one job array may wait in a queue for a while, but one night's are not the next's.
constexpr double kLongestGapSeconds = 3600;
constexpr double kLookBackSeconds = 24 * 3600;

/// Goes back from the latest until there is a gap.
std::vector<CampaignStatus> current_campaigns(std::vector<RunRecord>& runs) {
  const double now = time_now();
  const double horizon = runs.back().started - kLookBackSeconds;
  double since = runs.back().started;
  std::vector<CampaignStatus> current;
  // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile libstdc++'s reverse view.
  for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
    const RunState state = state_of(*run, now);
    if (state != RunState::Running && run->updated < std::max(since - kLongestGapSeconds, horizon)) continue;
    since = std::min(since, run->started);
    const double silence = std::max(now - run->updated, 0.0);
    current.push_back({std::move(*run), state, silence});
  }
  std::ranges::reverse(current);
  return current;
}

/// Campaigns share their cases, so work adds up but coverage does not.
void add_campaign(std::map<std::string, TargetProgress>& sums, const CampaignStatus& campaign,
                  double weight) {
  for (const TargetRecord& record : campaign.run.targets) {
    const TargetProgress part = progress_of(record);
    TargetProgress& sum = sums[part.target];
    sum.target = part.target;
    sum.cases += part.cases;
    sum.seconds += part.seconds;
    sum.has_error = sum.has_error || part.has_error;
    for (const auto field : {&SearchState::edges, &SearchState::corpus, &SearchState::disk_bytes})
      sum.search.*field = std::max(sum.search.*field, part.search.*field);
    sum.search.jobs += campaign.state == RunState::Running ? part.search.jobs : 0;
    sum.search.share += weight * part.search.share;
  }
}

std::string campaign_text(const CampaignStatus& campaign) {
  const RunRecord& run = campaign.run;
  return fmt::format("{:<11} {}, process {}, --seed {}: {} of {} in {}, {}; last heard of {} ago",
                     name_of(campaign.state), printable(run.origin.host), run.pid, run.seed,
                     duration_text(std::max(run.updated - run.started, 0.0)),
                     duration_text(number_named(run.extra, "planned_seconds")),
                     counted(static_cast<uint64_t>(number_named(run.extra, "jobs")), "job"),
                     counted(cases_of(run), "case"), duration_text(campaign.silent_seconds));
}

JsonFields campaign_fields(const CampaignStatus& campaign) {
  const RunRecord& run = campaign.run;
  return {{"run", run.origin.run},
          {"state", std::string(name_of(campaign.state))},
          {"host", run.origin.host},
          {"pid", run.pid},
          {"seed", run.seed},
          {"jobs", static_cast<uint64_t>(number_named(run.extra, "jobs"))},
          {"started", run.started},
          {"updated", run.updated},
          {"planned_seconds", number_named(run.extra, "planned_seconds")},
          {"cases", cases_of(run)}};
}

JsonFields target_fields(const TargetProgress& row) {
  return {{"target", row.target},
          {"bugs", row.findings},
          {"cases", row.cases},
          {"seconds", row.seconds},
          {"edges", row.search.edges},
          {"corpus", row.search.corpus},
          {"disk_bytes", row.search.disk_bytes},
          {"jobs", row.search.jobs},
          {"share", row.search.share}};
}

}  // namespace

Status read_status(const std::string& out_folder, const std::string& program) {
  Records records = read_records(out_folder, program);
  std::erase_if(records.runs, [](const RunRecord& run) { return run.origin.command != "fuzz"; });
  if (records.runs.empty()) {
    records.damaged.push_back(fmt::format("no campaign has left a record under {}", out_folder));
    throw Refusal(join(records.damaged, "\n"));
  }
  Status status = {.campaigns = current_campaigns(records.runs), .damaged = std::move(records.damaged)};
  status.earlier_campaigns = records.runs.size() - status.campaigns.size();
  for (Bug& bug : records.bugs) {
    if (!bug.fixed) status.findings.push_back(std::move(bug.reported));
  }
  std::map<std::string, TargetProgress> sums;
  for (const CampaignStatus& campaign : status.campaigns)
    add_campaign(sums, campaign, 1 / static_cast<double>(status.campaigns.size()));
  for (auto& [target, sum] : sums) {
    sum.findings =
        static_cast<uint64_t>(std::ranges::count(status.findings, target, &ReportedFinding::target));
    status.targets.push_back(std::move(sum));
  }
  return status;
}

std::string status_to_text(const Status& status) {
  std::string text;
  for (const CampaignStatus& campaign : status.campaigns) text += campaign_text(campaign) + "\n";
  if (status.earlier_campaigns > 0)
    text += fmt::format("and {}\n", counted(status.earlier_campaigns, "earlier campaign"));
  text +=
      fmt::format("\n{}\n\n{}", progress_table(status.targets), counted(status.findings.size(), "open bug"));
  for (const ReportedFinding& reported : status.findings) {
    text += "\n  " + printable(fmt::format(
                         "{} in {}: {}", name_of(reported.finding.kind),
                         reported.target.empty() ? "a program" : reported.target,
                         reported.replay_command.empty() ? reported.signature : reported.replay_command));
  }
  return text;
}

std::string status_to_json(const Status& status) {
  std::vector<JsonFields> campaigns(status.campaigns.size());
  std::ranges::transform(status.campaigns, campaigns.begin(), campaign_fields);
  std::vector<JsonFields> targets(status.targets.size());
  std::ranges::transform(status.targets, targets.begin(), target_fields);
  return results_to_json({"status", status.findings, {}, {{"campaigns", campaigns}, {"targets", targets}}});
}

}  // namespace warpfuzz
