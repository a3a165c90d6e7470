#include "harness/campaign/liveness.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

/// Names the space in which a process id has one meaning: one boot of one machine, and one container on it.
/// The result is empty if that is unknown.
std::string process_space() {
  try {
    return fmt::format("{} {}", trim(read_file("/proc/sys/kernel/random/boot_id")),
                       std::filesystem::read_symlink("/proc/self/ns/pid").string());
  } catch (const std::exception&) {
    return "";
  }
}

/// Tells apart the processes that have had one id. "ended" if it only waits for its parent, and empty if it
/// has gone or is hidden.
std::string start_of(pid_t process) {
  constexpr int kFieldsFromStateToStart = 19;
  try {
    const std::string stat = read_file(fmt::format("/proc/{}/stat", process));
    std::string_view fields = std::string_view(stat).substr(stat.rfind(')') + 1);
    std::string_view field = take_word(fields);
    if (field == "Z" || field == "X") return "ended";
    for (int i = 0; i < kFieldsFromStateToStart; ++i) field = take_word(fields);
    return std::string(field);
  } catch (const Refusal&) {
    return "";
  }
}

}  // namespace

std::string_view name_of(RunState state) {
  constexpr std::array<std::string_view, 4> kNames = {"running", "ended", "interrupted", "killed"};
  return kNames.at(static_cast<size_t>(state));
}

JsonFields own_identity() {
  return {{"process_space", process_space()}, {"process_start", start_of(getpid())}};
}

RunState state_of(const RunRecord& run, double now) {
  if (run.finished) return run.interrupted ? RunState::Interrupted : RunState::Ended;
  const std::string space = text_named(run.extra, "process_space");
  if (!space.empty() && space == process_space() && run.pid > 0 && run.pid <= INT32_MAX) {
    const auto process = static_cast<pid_t>(run.pid);
    const std::string start = start_of(process);
    if (!start.empty())
      return start == text_named(run.extra, "process_start") ? RunState::Running : RunState::Killed;
    if (kill(process, 0) != 0 && errno == ESRCH) return RunState::Killed;
  }
  return now - run.updated > kLongestSilenceSeconds ? RunState::Killed : RunState::Running;
}

}  // namespace warpfuzz
