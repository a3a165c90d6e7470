#pragma once

#include <cstdint>
#include <string>

#include "cases/case_file.hpp"
#include "harness/session/session.hpp"
#include "warpfuzz/property.hpp"

namespace warpfuzz {

/// `Verdict` says what a saved case does today. Every command that runs saved cases judges them in these
/// terms.
enum class Verdict : uint8_t {
  NotRun,
  Damaged,   ///< The file cannot be read, or this program lacks its target.
  Stale,     ///< The choices no longer make the input that they did.
  Skipped,   ///< The case did not fit, or was cut short. It may have findings from before that.
  Rejected,  ///< A precondition ended the case. It may have findings from before that.
  Fails,
  Passes,
};

/// Judges a case that was run with its digest as the one expected. If the case is stale, the outcome's status
/// is changed to say so, since only the saved case shows some kinds of staleness.
Verdict judge_saved_case(const CaseFile& saved, Outcome& outcome);

/// Says why a stale, skipped or rejected case was not checked, in words that follow its name. The result is
/// empty for the other verdicts.
std::string why_unchecked(Verdict verdict);
/// Prints that reason, if there is one.
void name_if_unchecked(Session& session, const std::string& path, Verdict verdict);

/// Says why this program cannot run a case: its target has gone, or no longer lists its device model. The
/// result is empty if it can.
std::string why_unrunnable(const CaseFile& saved);

/// Says why the case cannot run on that target: it does not list the case's device model. The result is empty
/// if it can.
std::string why_unlisted(const Property& target, const CaseFile& saved);

/// Returns the name of the model that a case runs on unless one is pinned. Throws a `Refusal` if it has none
/// here.
std::string own_device(const CaseFile& saved);

}  // namespace warpfuzz
