#include "reports/finding_log.hpp"

#include <algorithm>

#include "reports/causes.hpp"
#include "reports/missing_barriers.hpp"

namespace warpfuzz {

FindingLog::Findings::const_iterator FindingLog::cause_among(const Findings& causes,
                                                             const std::string& target,
                                                             const Finding& finding) {
  return std::ranges::find_if(causes, [&](const Findings::value_type& cause) {
    return cause.first.first == target && have_one_cause(cause.second, finding);
  });
}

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
    if (known_[key]++ == 0) count_known(key, finding);
    return nullptr;
  }
  const auto twin = cause_among(causes_, target, finding);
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

/// Known findings are grouped as new ones are, so a baseline counts as many bugs as the run that wrote it.
void FindingLog::count_known(const Key& key, const Finding& finding) {
  known_bugs_ += cause_among(known_causes_, key.first, finding) == known_causes_.end() ? 1 : 0;
  if (may_explain_others(finding)) known_causes_[key] = finding;
}

}  // namespace warpfuzz
