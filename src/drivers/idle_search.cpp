#include "drivers/idle_search.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warpfuzz {

void flag_idle_search(Session& session, const std::string& target) {
  constexpr uint64_t kFewCases = 20;
  const auto result = std::ranges::find(session.results(), target, &TargetResult::target);
  if (result == session.results().end()) return;
  if (std::ranges::count(session.log().findings(), target, &ReportedFinding::target) > 0) return;
  const Tally tally = result->tally;
  // That no case ran to its end is an error of its own.
  if (tally.completed() == 0) return;
  if (tally.launches == 0) session.add_error(target, "no case launched a kernel, so nothing was checked");
  if (tally.cases >= kFewCases && tally.rejected > tally.cases / 2) {
    session.console().warn(
        fmt::format("{}: {}% of the cases were rejected; draw valid inputs rather than filter them", target,
                    100 * tally.rejected / tally.cases));
  }
}

}  // namespace warpfuzz
