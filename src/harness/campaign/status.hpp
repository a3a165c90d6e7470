#pragma once

#include <string>
#include <vector>

#include "harness/campaign/liveness.hpp"
#include "harness/campaign/progress.hpp"
#include "reports/finding_log.hpp"

namespace warpfuzz {

struct CampaignStatus {
  RunRecord run;
  RunState state = RunState::Running;
  double silent_seconds = 0;  ///< Since it last wrote its record.
};

/// What the records under one `--out` say of its campaigns.
struct Status {
  /// Those that are running, the latest, and those that ran beside it or just before, oldest first.
  std::vector<CampaignStatus> campaigns;
  size_t earlier_campaigns = 0;
  std::vector<TargetProgress> targets;    ///< Of `campaigns` together.
  std::vector<ReportedFinding> findings;  ///< Every bug that is not known to be fixed.
  std::vector<std::string> damaged;
};

/// It only reads. Throws a `Refusal` if no campaign has run there, or a record is of a newer version.
Status read_status(const std::string& out_folder, const std::string& program);

std::string status_to_text(const Status& status);
std::string status_to_json(const Status& status);

}  // namespace warpfuzz
