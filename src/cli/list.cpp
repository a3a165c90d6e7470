#include <cstdio>
#include <memory>

#include "cli/command.hpp"
#include "cli/common_options.hpp"
#include "device/control.hpp"
#include "harness/session/targets.hpp"
#include "reports/output/json.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

struct ListOptions {
  std::string device;
  std::string json_path;
  bool planted = false;
};

int list(const ListOptions& options) {
  require_writable(options.json_path);
  std::vector<JsonFields> listed;
  for (const Property* target : all_targets()) {
    const std::vector<std::string> devices = devices_of(*target, options.device);
    if (is_planted(*target) != options.planted || devices.empty()) continue;
    std::puts(target->name.c_str());
    listed.push_back({{"target", target->name}, {"devices", devices}});
  }
  if (!options.json_path.empty())
    write_file_atomically(options.json_path,
                          results_to_json({.command = "list", .lists = {{"targets", listed}}}));
  return kExitClean;
}

}  // namespace

Action declare_list(OptionList& options) {
  const auto chosen = std::make_shared<ListOptions>();
  options.flag("--planted", "Name the planted defects instead", [chosen] { chosen->planted = true; });
  options.value(
      "--device", "MODEL", "Name only those that run on this device model",
      [chosen](const std::string& text) { chosen->device = device::device_model_named(text).name; });
  options.value("--json", "FILE", "Write them, with their device models, as JSON", chosen->json_path);
  // A script may give every command the common options.
  for (const char* name : {"--out", "--seed", "--backend"}) {
    options.value(name, "VALUE", "", [](const std::string& /*value*/) {});
    options.hide_last();
  }
  return [chosen](const std::string& /*program*/) { return list(*chosen); };
}

}  // namespace warpfuzz
