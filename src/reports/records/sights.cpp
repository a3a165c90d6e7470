#include "reports/records/sights.hpp"

#include <algorithm>
#include <map>

#include "reports/stored_finding_match.hpp"

namespace warpfuzz {
namespace {

using Key = FindingLog::Key;

/// Disjoint sets, each named by its least key.
class Bugs {
 public:
  Key name_of(Key key) const {
    for (auto found = lesser_.find(key); found != lesser_.end(); found = lesser_.find(key))
      key = found->second;
    return key;
  }

  void join(const ReportedFinding& sight, const std::string& signature) {
    const Key one = name_of({sight.target, sight.signature});
    const Key other = name_of({sight.target, signature});
    if (one != other) lesser_[std::max(one, other)] = std::min(one, other);
  }

 private:
  std::map<Key, Key> lesser_;
};

bool refines(const ReportedFinding& later, const ReportedFinding& earlier) {
  return later.target == earlier.target && later.signature != earlier.signature &&
         starts_signature(earlier.signature, later.signature) &&
         have_same_callers(earlier.finding, later.finding);
}

}  // namespace

std::vector<Sights> group_sights(const Sights& oldest_first) {
  Bugs bugs;
  std::map<Key, const ReportedFinding*> first_sights;
  for (const StoredFinding* sight : oldest_first) {
    const ReportedFinding& reported = sight->reported;
    first_sights.try_emplace({reported.target, reported.signature}, &reported);
    for (const std::string& twin : reported.same_barrier) bugs.join(reported, twin);
  }
  for (const auto& entry : first_sights) {
    const ReportedFinding& first = *entry.second;
    const auto refined = std::ranges::find_if(
        oldest_first, [&](const StoredFinding* sight) { return refines(sight->reported, first); });
    if (refined != oldest_first.end()) bugs.join(first, (*refined)->reported.signature);
  }
  std::map<Key, Sights> by_name;
  for (const StoredFinding* sight : oldest_first)
    by_name[bugs.name_of({sight->reported.target, sight->reported.signature})].push_back(sight);
  std::vector<Sights> groups;
  groups.reserve(by_name.size());
  for (auto& [name, group] : by_name) groups.push_back(std::move(group));
  return groups;
}

}  // namespace warpfuzz
