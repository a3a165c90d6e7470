#include "harness/campaign/resume.hpp"

#include <algorithm>

#include "harness/campaign/progress.hpp"
#include "harness/session/console.hpp"
#include "reports/records/reader.hpp"

namespace warpfuzz {

std::map<std::string, Yield> latest_yields(const std::string& out_folder, const Targets& targets) {
  // Reading more would slow every start for a hint that is mostly out of date.
  constexpr int kMostCampaigns = 10;
  std::map<std::string, Yield> yields;
  std::vector<std::string> damaged;
  int campaigns = 0;
  visit_latest_runs(out_folder, "fuzz", damaged, [&](const RunRecord& run) {
    for (const TargetRecord& record : run.targets) {
      if (const Yield yield = progress_of(record).search.yield; yield.seconds > 0)
        yields.try_emplace(record.target, yield);
    }
    const auto is_known = [&](const Property* target) { return yields.contains(target->name); };
    return ++campaigns < kMostCampaigns && !std::ranges::all_of(targets, is_known);
  });
  for (const std::string& file : damaged) Console().warn("skipping " + file);
  return yields;
}

}  // namespace warpfuzz
