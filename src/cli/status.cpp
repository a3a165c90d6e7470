#include "harness/campaign/status.hpp"

#include <memory>

#include "cli/command.hpp"
#include "cli/common_options.hpp"
#include "harness/session/console.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

struct StatusOptions {
  std::vector<std::string> folders;
  std::string json_path;
};

int status(const StatusOptions& options, const std::string& program) {
  if (options.folders.size() > 1) throw Refusal("'status' reads one folder");
  require_writable(options.json_path);
  const Status found =
      read_status(options.folders.empty() ? std::string(kDefaultOutFolder) : options.folders[0], program);
  Console console;
  for (const std::string& file : found.damaged) console.warn("skipping " + file);
  console.print(status_to_text(found));
  if (!options.json_path.empty()) write_file_atomically(options.json_path, status_to_json(found));
  return found.damaged.empty() ? kExitClean : kExitRefused;
}

}  // namespace

Action declare_status(OptionList& options) {
  const auto chosen = std::make_shared<StatusOptions>();
  options.operands("DIR", "The campaigns' --out (default: warpfuzz-out)", chosen->folders);
  options.value("--out", "DIR", "The same as the operand",
                [chosen](const std::string& path) { chosen->folders.push_back(path); });
  options.value("--json", "FILE", "Write the campaigns, targets and open bugs as JSON", chosen->json_path);
  return [chosen](const std::string& program) { return status(*chosen, program); };
}

}  // namespace warpfuzz
