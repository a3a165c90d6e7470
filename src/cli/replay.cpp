#include "drivers/replay/replay.hpp"

#include <memory>
#include <optional>

#include "cli/case_options.hpp"
#include "cli/command.hpp"
#include "cli/values.hpp"
#include "common/errors.hpp"
#include "drivers/replay/replay_inputs.hpp"

namespace warpfuzz {
namespace {

struct ReplayOptions : CaseOptions {
  std::vector<std::string> paths;
  std::vector<std::string> inputs;
  std::optional<uint64_t> cases;
};

int replay_own_data(const ReplayOptions& options, Session& session) {
  const std::optional<std::string> path =
      replay_inputs(session, options.paths[0], options.inputs, options.cases);
  return options.finish_session(session, "replay", path ? JsonFields{{"case", *path}} : JsonFields{});
}

int replay(const ReplayOptions& options, const std::string& program) {
  if (!options.inputs.empty() && options.paths.size() != 1)
    throw Refusal("--input goes with one target, and each file needs an --input of its own");
  if (options.inputs.empty() && options.cases) throw Refusal("--cases goes with --input");

  Session session = options.start_session(program, 1);
  if (!options.inputs.empty()) return replay_own_data(options, session);
  replay_paths(session, options.paths, family_of(options.patterns));
  return options.finish_session(session, "replay");
}

}  // namespace

Action declare_replay(OptionList& options) {
  const auto chosen = std::make_shared<ReplayOptions>();
  options.operands("CASE_OR_DIR",
                   "Case files, libFuzzer artefacts, or folders that hold them; with --input, a target",
                   chosen->paths, true);
  options.value("--input", "[LABEL=]FILE",
                "Data for the target's next generator: .mtx, .hicsr, .npy, a file of numbers, or one number",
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
