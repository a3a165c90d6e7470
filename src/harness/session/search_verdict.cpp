#include "harness/session/search_verdict.hpp"

#include <algorithm>

#include "cases/unchecked.hpp"
#include "device/control.hpp"
#include "device/modules/unlaunched_kernels.hpp"
#include "harness/workers/fuzzed_program.hpp"
#include "harness/workers/python_workers.hpp"

namespace warpfuzz {

void judge_search(Session& session, const std::string& target) {
  if (session.has_findings(target)) return;
  const Tally tally = session.tally_of(target);
  // That no case ran to its end is an error of its own.
  if (tally.completed() == 0) return;
  // A program rightly rejects most of what mutation makes of a file.
  const std::string reason = fuzzed_program() != nullptr
                                 ? why_no_pass(tally.cases - tally.rejected, 0, tally.skipped, tally.launches)
                                 : tally.why_no_pass();
  if (!reason.empty()) session.add_error(target, reason);
}

bool covers_program(const Targets& targets) {
  return std::ranges::all_of(all_targets(), [&](const Property* target) {
    return is_planted(*target) || std::ranges::count(targets, target) > 0;
  });
}

void name_unlaunched_kernels(Session& session, const Targets& targets) {
  // This program's kernels are none of a Python file's, or of another program's.
  if (python_file_of(targets.front()->name) != nullptr || fuzzed_program() != nullptr) return;
  if (session.settings().execution.gpu) return;
  const std::string& device = session.settings().device;
  const DeviceModel& model =
      device.empty() ? device::device_models().front() : device::device_model_named(device);
  const LineCoverage launched = session.lines();
  const bool is_whole = covers_program(targets);
  LineCoverage by_correct_targets;
  for (const TargetResult& result : session.results()) {
    if (!is_planted(target_named(result.target))) by_correct_targets.merge(result.lines);
  }
  LineCoverage unlaunched;
  for (const device::FatBinary* binary : device::registry().binaries()) {
    if (is_whole || device::is_in_use(*binary, by_correct_targets))
      unlaunched.merge(device::unlaunched_kernels(*binary, model.architecture(), launched));
  }
  session.set_unlaunched(std::move(unlaunched));
}

}  // namespace warpfuzz
