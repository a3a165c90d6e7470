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
  double silent_seconds = 0;  ///< The campaign last wrote its record this long ago.
};

/// `Status` holds what the records under one `--out` say of its campaigns.
struct Status {
  /// These are the running campaigns, the latest one, and those that ran beside it or just before, oldest
  /// first.
  std::vector<CampaignStatus> campaigns;
  size_t earlier_campaigns = 0;
  std::vector<TargetProgress> targets;    ///< Each row adds up the work of all `campaigns` on one target.
  std::vector<ReportedFinding> findings;  ///< This holds every bug that is not known to be fixed.
  std::vector<std::string> damaged;
};

/// It only reads. Throws a `Refusal` if no campaign has run there, or a record is of a newer version.
Status read_status(const std::string& out_folder, const std::string& program);

std::string status_to_text(const Status& status);
std::string status_to_json(const Status& status);

}  // namespace warpfuzz
