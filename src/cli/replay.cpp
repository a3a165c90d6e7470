#include "harness/replay/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>

#include "cli/case_options.hpp"
#include "cli/command.hpp"
#include "cli/values.hpp"
#include "harness/replay/replay_inputs.hpp"
#include "harness/session/targets.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

struct ReplayOptions : CaseOptions {
  std::vector<std::string> paths;
  std::vector<std::string> inputs;
  std::optional<uint64_t> cases;
};

int replay_own_data(const ReplayOptions& options, Session& session) {
  session.console().print(fmt::format("replaying {} with --seed {}", target_named(options.paths[0]).name,
                                      session.settings().seed));
  const std::optional<std::string> path =
      replay_inputs(session, options.paths[0], options.inputs, options.cases);
  return options.finish_session(session, "replay", path ? JsonFields{{"case", *path}} : JsonFields{});
}

void refuse_target_names(const std::vector<std::string>& paths) {
  for (const Property* target : all_targets()) {
    std::error_code unknown;
    if (std::ranges::count(paths, target->name) == 0 || std::filesystem::exists(target->name, unknown))
      continue;
    throw Refusal(fmt::format("{} is a target, not a case; give it data with --input, or run it with 'check'",
                              target->name));
  }
}

int replay(const ReplayOptions& options, const std::string& program) {
  if (!options.inputs.empty() && options.paths.size() != 1)
    throw Refusal("--input goes with one target, and each file needs an --input of its own");
  if (options.inputs.empty() && options.cases) throw Refusal("--cases goes with --input");
  if (options.inputs.empty()) refuse_target_names(options.paths);

  Session session = options.start_session(program, 1);
  if (!options.inputs.empty()) return replay_own_data(options, session);
  const std::vector<std::string> damaged = replay_paths(session, options.paths, family_of(options.patterns));
  for (const std::string& path : damaged) session.console().print("damaged " + printable(path));
  const int status = options.finish_session(session, "replay", {{"damaged_cases", damaged}});
  return damaged.empty() ? status : kExitRefused;
}

}  // namespace

Action declare_replay(OptionList& options) {
  const auto chosen = std::make_shared<ReplayOptions>();
  options.operands("CASE_OR_DIR",
                   "Case files, libFuzzer artefacts, or folders that hold them; with --input, a target",
                   chosen->paths, true);
  options.value("--input", "[LABEL=]FILE",
                "Data for the target's next generator: .mtx, .hicsr, .npy, .npz or a file of numbers, "
                "which may be compressed or in an archive; or one number",
                [chosen](const std::string& text) { chosen->inputs.push_back(text); });
  options.value("--cases", "N", "Times to run the inputs, with the other draws varied (up to 100, for 10 s)",
                [chosen](const std::string& text) { chosen->cases = parse_count(text, 1, UINT32_MAX); });
  // The tests compare the back ends by it.
  options.flag("--digest-downloads", "Print a hash of each download, to compare back ends by",
               [chosen] { chosen->common.execution.digest_downloads = true; });
  options.hide_last();
  chosen->declare_for_saved_cases(options);
  return [chosen](const std::string& program) { return replay(*chosen, program); };
}

}  // namespace warpfuzz
