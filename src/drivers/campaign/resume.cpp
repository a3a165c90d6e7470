#include "drivers/campaign/resume.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "drivers/campaign/progress.hpp"
#include "drivers/campaign/seed_pool.hpp"
#include "drivers/targets.hpp"
#include "reports/files.hpp"
#include "reports/record_reader.hpp"
#include "reports/strings.hpp"

namespace warpfuzz {

namespace fs = std::filesystem;

std::map<std::string, Yield> latest_yields(const std::string& out_folder) {
  std::vector<std::string> damaged;
  std::vector<RunRecord> runs = read_runs(out_folder, damaged);
  for (const std::string& file : damaged) Console().warn("skipping " + file);
  std::map<std::string, Yield> yields;
  for (const RunRecord& run : runs) {
    for (const TargetRecord& record : run.targets) {
      if (const Yield yield = progress_of(record).search.yield; yield.seconds > 0)
        yields[record.target] = yield;
    }
  }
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
