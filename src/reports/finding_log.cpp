#include "reports/finding_log.hpp"

#include "reports/signature.hpp"

namespace warpfuzz {

ReportedFinding* FindingLog::add(const Finding& finding, const std::string& target) {
  const Key key = {target, signature_of(finding, sources_)};
  if (suppressions_.match(finding)) {
    suppressed_.insert(key);
    return nullptr;
  }
  if (baseline_.has(target, key.second)) {
    ++known_[key];
    return nullptr;
  }
  const auto [entry, is_new] = positions_.try_emplace(key, findings_.size());
  if (!is_new) {
    ++findings_[entry->second].occurrences;
    return nullptr;
  }
  findings_.push_back({.finding = finding, .signature = key.second, .target = target});
  return &findings_.back();
}

}  // namespace warpfuzz
