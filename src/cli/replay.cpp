#include "drivers/replay.hpp"

#include <memory>

#include "cli/case_options.hpp"
#include "cli/command.hpp"

namespace warpfuzz {
namespace {

struct ReplayOptions : CaseOptions {
  std::vector<std::string> paths;
};

int replay(ReplayOptions& options, const std::string& program) {
  // The case file names another model, so the next replay has to pin this one again.
  CommonOptions& common = options.common;
  if (!common.device.empty())
    common.replay_words.insert(common.replay_words.end(), {"--device", common.device});
  Session session = options.start_session(program, 1);
  replay_paths(session, options.paths, family_of(options.patterns));
  return options.finish_session(session, "replay");
}

}  // namespace

Action declare_replay(OptionList& options) {
  const auto chosen = std::make_shared<ReplayOptions>();
  options.operands("CASE_OR_DIR", "Case files, libFuzzer artefacts, or folders that hold them", chosen->paths,
                   true);
  options.flag("--digest-downloads", "Print a hash of each download, to compare back ends by",
               [chosen] { chosen->common.execution.digest_downloads = true; });
  chosen->declare_for_saved_cases(options);
  return [chosen](const std::string& program) { return replay(*chosen, program); };
}

}  // namespace warpfuzz
