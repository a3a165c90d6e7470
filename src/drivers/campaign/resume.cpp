#include "drivers/campaign/resume.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "common/files.hpp"
#include "common/strings.hpp"
#include "drivers/campaign/progress.hpp"
#include "drivers/campaign/seed_pool.hpp"
#include "reports/records/reader.hpp"

namespace warpfuzz {

namespace fs = std::filesystem;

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

void name_orphaned_cases(Session& session) {
  const Targets targets = all_targets();
  const SessionSettings& settings = session.settings();
  std::set<std::string> folders;
  for (const fs::path& corpus :
       {fs::path(settings.corpus_folder), fs::path(settings.out_folder) / kPassingCases}) {
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::directory_iterator(corpus, missing)) {
      const std::string name = entry.path().filename();
      if (entry.is_directory(missing) && std::ranges::count(targets, name, &Property::name) == 0)
        folders.insert(short_path(entry.path()));
    }
  }
  for (const std::string& folder : folders) {
    const size_t cases = case_files_in(folder).size();
    if (cases == 0) continue;
    session.console().warn(
        fmt::format("{} is stale, with {}: this program has no such target", folder, counted(cases, "case")));
  }
}

}  // namespace warpfuzz
