#include "harness/replay/replay_inputs.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "cases/unchecked.hpp"
#include "harness/replay/input_files.hpp"
#include "harness/replay/input_fit.hpp"
#include "harness/session/targets.hpp"
#include "harness/triage/triage.hpp"
#include "reports/signature.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr uint64_t kLeastCases = 3;
constexpr uint64_t kMostCases = 100;
constexpr double kSeconds = 10;

class InputReplay {
 public:
  InputReplay(Session& session, const Property& target, const InputFiles& files)
      : session_(session),
        files_(files),
        devices_(devices_of(target, session.settings().device)),
        runner_(session.settings(), target, [this] { show_progress(); }),
        fit_(files.choices(), [this](const Script& script) {
          return runner_.run(script, device(), {.request = {.describe = true}, .echo_output = tried_ == 0});
        }) {}

  /// Once the first case has run, `path` is set even if it throws.
  void run(std::optional<uint64_t> cases, std::optional<std::string>& path) {
    if (devices_.empty())
      throw Refusal(fmt::format("it does not run on the device model {}", session_.settings().device));
    Example shown = run_first();
    try {
      while (shown.outcome.findings.empty() && wants_more(cases)) {
        Example other = run_case(session_.seed_for(fmt::format("input {}", tried_)) | 1);
        if (!other.outcome.findings.empty() && misfit_of(other.outcome) == nullptr) shown = std::move(other);
      }
    } catch (...) {
      path = save(shown);
      throw;
    }
    path = save(shown);
    for (const std::string& warning : files_.warnings(shown.outcome)) session_.console().warn(warning);
    session_.add_lines(name(), runner_.lines());
    const Tally tally = session_.tally_of(name());
    // The other draws vary, and may be rejected, but the data is the same in every case.
    const std::string reason = why_no_pass(tally.cases - tally.rejected, 0, tally.skipped, tally.launches);
    if (shown.outcome.findings.empty() && tally.completed() > 0 && !reason.empty())
      session_.add_error(name(), reason);
    Triage(session_, runner_, shown.outcome, shown.device, *path).finish();
  }

 private:
  const std::string& name() const { return runner_.target().name; }
  const std::string& device() const { return devices_[tried_ % devices_.size()]; }

  void show_progress() {
    session_.console().show_progress([&] { return fmt::format("running the inputs: case {}", tried_ + 1); });
  }

  bool wants_more(std::optional<uint64_t> cases) const {
    if (cases) return tried_ < *cases;
    return tried_ < kLeastCases || (tried_ < kMostCases && age_.seconds() < kSeconds);
  }

  Example run_case(uint64_t seed) {
    Example example = {fit_.run(seed), device()};
    ++tried_;
    if (seed != 0 || misfit_of(example.outcome) == nullptr) session_.count(name(), example.outcome.report);
    session_.observe(name(), example.outcome);
    // What is suppressed or known is counted, and is no reason to stop.
    count_accepted(session_, name(), example.outcome);
    return example;
  }

  Example run_first() {
    Example first = run_case(0);
    if (const std::string complaint = files_.complaint(first.outcome); !complaint.empty()) {
      // A fault may have ended the case before it came to the other files.
      if (first.outcome.findings.empty()) throw Refusal(complaint);
      session_.add_error(name(), complaint);
    }
    for (const std::string& line : files_.uses(first.outcome)) session_.console().print(printable(line));
    return first;
  }

  std::string save(const Example& example) {
    CaseFile saved = runner_.case_of(example.outcome, example.device);
    SourceLines sources;
    if (!example.outcome.findings.empty())
      saved.signature = signature_of(example.outcome.findings[0], sources);
    return save_case(saved, std::filesystem::path(session_.settings().out_folder) / "given" / name());
  }

  Session& session_;
  const InputFiles& files_;
  std::vector<std::string> devices_;
  Runner runner_;
  InputFit fit_;
  uint64_t tried_ = 0;
  Stopwatch age_;
};

}  // namespace

std::optional<std::string> replay_inputs(Session& session, const std::string& target,
                                         const std::vector<std::string>& inputs,
                                         std::optional<uint64_t> cases) {
  const Property& property = target_named(target);
  const InputFiles files(inputs);
  std::optional<std::string> path;
  session.test_target(target, [&] { InputReplay(session, property, files).run(cases, path); });
  if (path) session.console().print(fmt::format("The case is saved as {}", printable(*path)));
  return path;
}

}  // namespace warpfuzz
