#include "harness/triage/triage.hpp"

namespace warpfuzz {

Triage::Triage(Session& session, Runner& runner, const Outcome& failing, std::string device,
               std::string source)
    : session_(session),
      runner_(runner),
      source_(std::move(source)),
      came_from_fresh_worker_(runner.was_fresh()) {
  if (failing.findings.empty()) return;
  original_ = {failing, std::move(device)};
  count_accepted(session, runner.target().name, original_.outcome);
  for (const Finding& finding : original_.outcome.findings) {
    if (ReportedFinding* entry = session.claim(finding, runner.target().name))
      claims_.push_back({entry, finding});
  }
  if (claims_.empty()) return;
  if (source_.empty()) save_example(session, runner, original_, claims_[0].finding, "originals");
  start_reduction(claims_[0].finding);
}

template <typename Step>
void Triage::attempt(const Step& step) {
  try {
    if (!failure_) step();
  } catch (...) {
    failure_ = std::current_exception();
  }
}

/// Goes on from the last finding's small case if this finding is in it too.
void Triage::start_reduction(const Finding& finding) {
  const bool goes_on = reduction_ && source_.empty() &&
                       Reproducer(session_, runner_, finding).find(reduction_->best().outcome);
  Example start = goes_on ? reduction_->best() : original_;
  reduction_.emplace(session_, runner_, std::move(start), finding, Effort{session_.shrink_seconds()});
}

std::optional<Script> Triage::next_candidate() {
  return failure_ || !reduction_ ? std::nullopt : reduction_->next_candidate();
}

bool Triage::try_candidate(const Script& candidate) {
  bool accepted = false;
  attempt([&] { accepted = reduction_->try_candidate(candidate); });
  return accepted;
}

void Triage::settle(const Claim& claim) {
  attempt([&] {
    if (source_.empty()) return reduction_->finish();
    if (!came_from_fresh_worker_) reduction_->confirm();
  });
  ReportedFinding details = reduction_->details();
  details.case_path = !source_.empty() ? source_
                                       : save_example(session_, runner_, reduction_->best(),
                                                      *reduction_->sighting().finding, "findings");
  session_.publish(*claim.entry, std::move(details));
}

void Triage::finish() {
  for (const Claim& claim : claims_) {
    if (&claim != claims_.data()) start_reduction(claim.finding);
    settle(claim);
  }
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace warpfuzz
