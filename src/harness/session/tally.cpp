#include "harness/session/tally.hpp"

#include <fmt/core.h>

#include "cases/unchecked.hpp"
#include "support/strings.hpp"

namespace warpfuzz {

void Tally::count(CaseStatus status, bool is_fresh, uint64_t times) {
  cases += times;
  if (status == CaseStatus::Rejected) rejected += times;
  if (status == CaseStatus::Skipped) skipped += times;
  if (status == CaseStatus::Stale) stale += times;
  if (!is_fresh) return;
  fresh += times;
  if (status == CaseStatus::Rejected) fresh_rejected += times;
  if (status == CaseStatus::Skipped) fresh_skipped += times;
}

Tally& Tally::operator+=(const Tally& other) {
  for (const auto field :
       {&Tally::cases, &Tally::rejected, &Tally::skipped, &Tally::stale, &Tally::fresh,
        &Tally::fresh_rejected, &Tally::fresh_skipped, &Tally::launches, &Tally::recycled_workers}) {
    this->*field += other.*field;
  }
  sampling += other.sampling;
  seconds += other.seconds;
  kernel_seconds += other.kernel_seconds;
  copy_seconds += other.copy_seconds;
  return *this;
}

std::string Tally::why_no_pass() const {
  // A short search has few fresh cases, most of which may be skipped by chance.
  constexpr uint64_t kFewFreshCases = 10;
  std::string reason = warpfuzz::why_no_pass(cases, rejected, skipped, launches);
  if (!reason.empty() || fresh_rejected + fresh_skipped < kFewFreshCases) return reason;
  reason = warpfuzz::why_no_pass(fresh, fresh_rejected, fresh_skipped, launches);
  return reason.empty() ? "" : "leaving out mutations and saved cases, " + reason;
}

std::string Tally::text() const {
  std::vector<std::string> others;
  if (rejected > 0) others.push_back(with_commas(rejected) + " rejected");
  if (skipped > 0) others.push_back(with_commas(skipped) + " skipped");
  if (stale > 0) others.push_back(with_commas(stale) + " stale");
  return fmt::format("{}{}, {}{}{}", counted(cases, "case"),
                     others.empty() ? "" : " (" + join(others, ", ") + ")", counted(launches, "launch", "es"),
                     sampling.text(),
                     recycled_workers == 0 ? "" : ", " + counted(recycled_workers, "worker") + " recycled");
}

NamedCounts Tally::counts() const {
  return {{"cases", cases},
          {"rejected", rejected},
          {"skipped", skipped},
          {"stale", stale},
          {"launches", launches},
          {"recycled_workers", recycled_workers},
          {"sampled_launches", sampling.launches},
          {"sampled_blocks", sampling.blocks_run},
          {"left_out_blocks", sampling.blocks_left_out}};
}

}  // namespace warpfuzz
