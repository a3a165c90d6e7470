#include "cli/common_options.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "cli/values.hpp"
#include "device/control.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/machine.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

/// The emulator keeps a list of them.
constexpr uint64_t kMostSampledBlocks = 1 << 20;

void set_checks(CheckSet& checks, std::string_view list, bool on) {
  do {
    const std::string_view name = list.substr(0, list.find(','));
    list.remove_prefix(std::min(name.size() + 1, list.size()));
    const std::optional<FindingKind> kind = finding_kind_named(name);
    if (!kind)
      throw Refusal(fmt::format("'{}' is no kind of finding; the kinds are {}", name,
                                join(finding_kind_names(), ", ")));
    checks.set(*kind, on);
  } while (!list.empty());
}

}  // namespace

void CommonOptions::declare(OptionList& options) {
  command = options.command();
  const auto repeated = [&](const std::string& name, std::string value_name, std::string help,
                            OptionList::Apply apply) {
    options.value(name, std::move(value_name), std::move(help),
                  [this, name, apply = std::move(apply)](const std::string& text) {
                    apply(text);
                    replay_words.insert(replay_words.end(), {name, text});
                  });
  };
  options.value("--out", "DIR", "Where results go (default: warpfuzz-out)", out_folder);
  options.value("--json", "FILE", "Write the findings and counts as JSON", json_path);
  options.value("--seed", "N", "The random seed, to repeat an earlier run",
                [this](const std::string& text) { seed = parse_count(text, 0, UINT64_MAX); });
  repeated("--device", "MODEL", "Pin the device model",
           [this](const std::string& text) { device = device::device_model_named(text).name; });
  repeated("--gpus", "N", "How many devices the emulator models (default: 1)",
           [this](const std::string& text) {
             execution.gpus = static_cast<int>(parse_count(text, 1, kMaxDevices));
           });
  repeated("--suppressions", "FILE", "Leave out the findings that match its rules",
           [this](const std::string& path) { suppressions.add(Suppressions::load(path)); });
  repeated("--baseline", "FILE", "Known bugs, which do not fail the run: an earlier --json, or signatures",
           [this](const std::string& path) { baseline.load(path); });
  repeated("--disable", "KIND,...", "Do not look for these kinds of finding",
           [this](const std::string& text) { set_checks(execution.checks, text, false); });
  repeated("--enable", "KIND,...", "Look for these too; only leak is off by default",
           [this](const std::string& text) { set_checks(execution.checks, text, true); });
  options.flag("--strict", "Turn the tolerances off, and report races on volatile data", [this] {
    execution.checks.strict = execution.report_same_value_stores = true;
    replay_words.emplace_back("--strict");
  });
  options.flag("--report-same-value-stores", "Count racing stores of one value as a data race", [this] {
    execution.report_same_value_stores = true;
    replay_words.emplace_back("--report-same-value-stores");
  });
  repeated("--memory-cap", "SIZE", "Memory for each job (default: a share of this machine's)",
           [this](const std::string& text) { memory_cap = parse_size(text); });
  repeated("--instruction-budget", "N",
           fmt::format("Warp instructions for each launch (default: {})", execution.instruction_budget),
           [this](const std::string& text) {
             execution.instruction_budget = parse_count(text, 1, 1'000'000'000'000'000);
           });
  repeated("--sample-blocks", "N", "Run only about N blocks of a larger launch, the extreme ones first",
           [this](const std::string& text) {
             execution.sample_blocks = parse_count(text, 1, kMostSampledBlocks);
           });
  gpu.declare(options, replay_words);
}

void CommonOptions::declare_jobs(OptionList& options) {
  options.value("--jobs", "N",
                "Workers at a time (default: what this machine's limits allow, or one for each GPU)",
                [this](const std::string& text) { jobs = parse_count(text, 1, 1024); });
}

uint64_t CommonOptions::job_count() const {
  if (jobs) return *jobs;
  return gpu.is_chosen() ? gpu.survey().cards.size() : default_jobs(machine_limits());
}

ExecutionSettings CommonOptions::execution_for(uint64_t workers) const {
  if (execution.sample_blocks != 0 && gpu.is_chosen())
    throw Refusal("--sample-blocks is for the emulator; a GPU runs every block");
  ExecutionSettings settings = execution;
  settings.memory_cap = memory_cap ? *memory_cap : default_memory_cap(machine_limits(), workers);
  settings.gpu = gpu.use_for(workers, device, memory_cap);
  return settings;
}

void require_writable(const std::string& path) {
  namespace fs = std::filesystem;
  if (path.empty()) return;
  if (path == "-")
    throw Refusal("'-' does not stand for standard output here; name a file, such as /dev/stdout");
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw Refusal(fmt::format("cannot write {}: it is a folder", path));
  const fs::path folder = fs::path(path).parent_path();
  make_folder(folder);
  const bool in_place = fs::exists(path, ignored) && !fs::is_regular_file(fs::symlink_status(path, ignored));
  if (access(in_place ? path.c_str() : (folder / ".").c_str(), W_OK) != 0) {
    throw Refusal(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
  }
}

}  // namespace warpfuzz
