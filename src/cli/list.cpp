#include <cstdio>
#include <memory>

#include "cli/command.hpp"
#include "cli/common_options.hpp"
#include "drivers/targets.hpp"
#include "reports/files.hpp"
#include "reports/json.hpp"

namespace warpfuzz {
namespace {

struct ListOptions {
  CommonOptions common;
  bool planted = false;
};

int list(const ListOptions& options) {
  std::vector<JsonFields> listed;
  for (const Property* target : all_targets()) {
    const std::vector<std::string> devices = devices_of(*target, options.common.device);
    if (is_planted(*target) != options.planted || devices.empty()) continue;
    std::puts(target->name.c_str());
    listed.push_back({{"target", target->name}, {"devices", devices}});
  }
  const std::string& path = options.common.json_path;
  if (!path.empty())
    write_file_atomically(path, results_to_json(FindingLog(), {{"command", std::string("list")}}, listed));
  return kExitClean;
}

}  // namespace

Action declare_list(OptionList& options) {
  const auto chosen = std::make_shared<ListOptions>();
  options.flag("--planted", "Name the planted defects instead", [chosen] { chosen->planted = true; });
  chosen->common.declare(options);
  return [chosen](const std::string& /*program*/) { return list(*chosen); };
}

}  // namespace warpfuzz
