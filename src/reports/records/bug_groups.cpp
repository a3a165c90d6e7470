#include "reports/records/bug_groups.hpp"

#include <algorithm>
#include <map>

#include "reports/stored_finding_match.hpp"

namespace warpfuzz {
namespace {

using Key = FindingLog::Key;

/// `Bugs` holds disjoint sets, each named by its least key.
class Bugs {
 public:
  Key name_of(Key key) const {
    for (auto found = lesser_.find(key); found != lesser_.end(); found = lesser_.find(key))
      key = found->second;
    return key;
  }

  void join(const ReportedFinding& stored, const std::string& signature) {
    const Key one = name_of({stored.target, stored.signature});
    const Key other = name_of({stored.target, signature});
    if (one != other) lesser_[std::max(one, other)] = std::min(one, other);
  }

 private:
  std::map<Key, Key> lesser_;
};

/// Line numbers tell two calls apart only if both findings were made with the same text of the file.
bool come_through_other_lines(const StoredFinding& later, const StoredFinding& earlier) {
  if (later.reported.finding.sites.empty() || earlier.reported.finding.sites.empty()) return false;
  const std::vector<const SourceFrame*> now = call_path_of(later.reported.finding.sites[0]);
  const std::vector<const SourceFrame*> then = call_path_of(earlier.reported.finding.sites[0]);
  for (size_t depth = 0; depth < std::min(now.size(), then.size()); ++depth) {
    const auto copy_now = later.record.sources.find(now[depth]->file);
    const auto copy_then = earlier.record.sources.find(then[depth]->file);
    if (copy_now != later.record.sources.end() && copy_then != earlier.record.sources.end() &&
        copy_now->second == copy_then->second && now[depth]->line != then[depth]->line)
      return true;
  }
  return false;
}

bool refines(const StoredFinding& later, const StoredFinding& earlier) {
  const ReportedFinding& now = later.reported;
  const ReportedFinding& then = earlier.reported;
  return now.target == then.target && now.signature != then.signature &&
         starts_signature(then.signature, now.signature) && have_same_callers(then.finding, now.finding) &&
         !come_through_other_lines(later, earlier);
}

}  // namespace

std::vector<StoredFindings> group_by_bug(const StoredFindings& oldest_first) {
  Bugs bugs;
  std::map<Key, const StoredFinding*> first_records;
  for (const StoredFinding* stored : oldest_first) {
    const ReportedFinding& reported = stored->reported;
    first_records.try_emplace({reported.target, reported.signature}, stored);
    for (const std::string& twin : reported.same_cause) bugs.join(reported, twin);
  }
  for (const auto& entry : first_records) {
    const StoredFinding& first = *entry.second;
    const auto refined = std::ranges::find_if(
        oldest_first, [&](const StoredFinding* stored) { return refines(*stored, first); });
    if (refined != oldest_first.end()) bugs.join(first.reported, (*refined)->reported.signature);
  }
  std::map<Key, StoredFindings> by_name;
  for (const StoredFinding* stored : oldest_first)
    by_name[bugs.name_of({stored->reported.target, stored->reported.signature})].push_back(stored);
  std::vector<StoredFindings> groups;
  groups.reserve(by_name.size());
  for (auto& [name, group] : by_name) groups.push_back(std::move(group));
  return groups;
}

}  // namespace warpfuzz
