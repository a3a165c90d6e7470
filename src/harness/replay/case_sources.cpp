#include "harness/replay/case_sources.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "harness/replay/verdict.hpp"
#include "harness/session/targets.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

/// libFuzzer starts the names of the inputs that it saves with these.
constexpr std::array kArtefactPrefixes = {"crash-", "timeout-",   "oom-",
                                          "leak-",  "slow-unit-", "minimized-from-"};

/// The result is empty unless it is a regular file, since a pipe can be read only once.
std::string head_of(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return "";
  std::string head(64, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(head.data(), static_cast<std::streamsize>(head.size()));
  head.resize(static_cast<size_t>(file.gcount()));
  return head;
}

bool has_artefact_name(const fs::path& path) {
  const std::string name = path.filename();
  return !path.has_extension() &&
         std::ranges::any_of(kArtefactPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

bool is_artefact(const fs::path& path, bool takes_bare_scripts) {
  const std::string head = head_of(path);
  if (has_artefact_heading(head)) return true;
  if (path.extension() == kCaseExtension || has_case_heading(head)) return false;
  return takes_bare_scripts || has_artefact_name(path);
}

Artefact artefact_in(std::string_view bytes, const Family& family) {
  refuse_newer_artefact(bytes);
  if (!family.empty()) return decode_artefact(bytes, family);
  if (has_artefact_heading(bytes)) return read_artefact(bytes);
  throw Refusal("the artefact names no target; give its family or its target with --target");
}

void resolve_names(CaseFile& saved) {
  saved.target = target_named(saved.target).name;
  saved.device = own_device(saved);
}

}  // namespace

Family family_of(const std::vector<std::string>& patterns) {
  Family family;
  if (patterns.empty()) return family;
  for (const Property* target : select_targets(patterns))
    family.push_back({target->name, devices_of(*target, "")});
  return family;
}

std::vector<std::string> case_paths_at(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return {path};
  std::vector<std::string> paths;
  try {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      if (!entry.is_regular_file(ignored)) continue;
      if (entry.path().extension() == kCaseExtension || is_artefact(entry.path(), false))
        paths.push_back(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    throw Refusal(fmt::format("cannot list {}: {}", path, error.code().message()));
  }
  if (paths.empty()) throw Refusal(fmt::format("{} holds no {} file and no artefact", path, kCaseExtension));
  std::ranges::sort(paths);
  return paths;
}

LoadedCase load_runnable(const std::string& path, const Family& family) {
  LoadedCase loaded = {.path = path, .is_artefact = is_artefact(path, !family.empty())};
  const std::string bytes = loaded.is_artefact ? read_file(path) : "";
  if (!loaded.is_artefact) loaded.saved = load_case(path);
  try {
    if (loaded.is_artefact) {
      Artefact artefact = artefact_in(bytes, family);
      loaded.saved = {.target = artefact.target,
                      .device = artefact.device,
                      .choices = std::move(artefact.script.choices)};
      loaded.seed = artefact.script.seed;
    }
    resolve_names(loaded.saved);
  } catch (const Refusal& error) {
    throw Refusal(fmt::format("{}: {}", path, error.what()));
  }
  return loaded;
}

}  // namespace warpfuzz
