#include "reports/finding_log.hpp"

#include <algorithm>

#include "reports/causes.hpp"
#include "reports/missing_barriers.hpp"

namespace warpfuzz {

ReportedFinding* FindingLog::add(const Finding& finding, const std::string& target) {
  const Key key = {target, signature_of(finding, sources_)};
  if (suppressions_.match(finding)) {
    suppressed_.insert(key);
    return nullptr;
  }
  if (const auto position = positions_.find(key); position != positions_.end()) {
    ReportedFinding& entry = findings_[position->second];
    entry.occurrences += std::ranges::count(entry.same_cause, key.second) == 0 ? 1 : 0;
    return nullptr;
  }
  if (is_known(key, finding)) {
    ++known_[key];
    return nullptr;
  }
  const auto twin = std::ranges::find_if(causes_, [&](const Findings::value_type& cause) {
    return cause.first.first == target && have_one_cause(cause.second, finding);
  });
  const bool is_new = twin == causes_.end();
  const size_t position = is_new ? findings_.size() : positions_.at(twin->first);
  positions_[key] = position;
  if (may_explain_others(finding)) causes_[key] = finding;
  if (is_new) return &findings_.emplace_back(ReportedFinding{finding, key.second, target});
  findings_[position].same_cause.push_back(key.second);
  return nullptr;
}

bool FindingLog::accepts(const Finding& finding, const std::string& target) {
  if (suppressions_.match(finding)) return true;
  if (baseline_.empty()) return false;
  const Key key = {target, signature_of(finding, sources_)};
  return !positions_.contains(key) && is_known(key, finding);
}

/// The same missing barrier on other memory, or in another kernel, is news unless the baseline lists it.
bool FindingLog::is_known(const Key& key, const Finding& finding) {
  if (baseline_.has(key.first, key.second, finding, sources_)) {
    if (finding.gap) known_races_.try_emplace(key, finding);
    return true;
  }
  known_races_.erase(key);
  return std::ranges::any_of(known_races_, [&](const Findings::value_type& race) {
    return race.first.first == key.first && is_another_view(race.second, finding);
  });
}

ReportedFinding* FindingLog::entry_of(const Finding& finding, const std::string& target) {
  const auto position = positions_.find({target, signature_of(finding, sources_)});
  return position == positions_.end() ? nullptr : &findings_[position->second];
}

size_t FindingLog::known_bugs() const {
  size_t bugs = std::ranges::count_if(known_, [](const auto& known) {
    return kind_in_signature(known.first.second) != FindingKind::DataRace;
  });
  for (auto race = known_races_.begin(); race != known_races_.end(); ++race) {
    const auto is_twin = [&](const Findings::value_type& earlier) {
      return earlier.first.first == race->first.first && lack_one_barrier(earlier.second, race->second);
    };
    bugs += std::none_of(known_races_.begin(), race, is_twin) ? 1 : 0;
  }
  return bugs;
}

}  // namespace warpfuzz
