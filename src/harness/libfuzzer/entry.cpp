#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <map>

#include "cuda/loader/linkage.hpp"
#include "device/host_threads.hpp"
#include "harness/execution/libfuzzer_api.hpp"
#include "harness/libfuzzer/endings.hpp"
#include "harness/libfuzzer/fuzzer.hpp"
#include "harness/session/console.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz::libfuzzer {
namespace {

/// The fuzzer is never destroyed, since libFuzzer reads its counters until the process ends.
Fuzzer* fuzzer = nullptr;

/// The threads that the program had before libFuzzer started its own, until the first input.
std::optional<std::vector<device::HostThread>> program_threads;

/// libFuzzer's thread that watches memory and its signal handlers neither wake a kernel nor touch pinned
/// memory.
void note_libfuzzers_threads() {
  if (!program_threads) return;
  for (const device::HostThread thread : device::other_program_threads())
    device::set_own_thread(thread, std::ranges::count(*program_threads, thread) == 0);
  program_threads.reset();
  device::adopt_signal_handlers();
}

using FilesByDevice = std::map<std::string, std::vector<std::string>>;

FilesByDevice files_by_device(const Invocation& invocation, const Selection& selection) {
  FilesByDevice files;
  for (const std::string& path : invocation.paths) {
    const std::string bytes = read_file(path);
    refuse_newer_input(bytes, path);
    const Artefact artefact = selection.decode_as_named(bytes);
    files[artefact.device].push_back(path);
    if (const std::string foreign = foreign_target_of(bytes); !foreign.empty()) {
      Console().warn(
          fmt::format("{} names the target {}, which this program lacks; it runs as an input of {}", path,
                      foreign, artefact.target));
    }
  }
  return files;
}

/// If the files name several models, each gets a process, and this one ends with them.
std::string device_of_replay(const Invocation& invocation, const Selection& selection) {
  const FilesByDevice files = files_by_device(invocation, selection);
  if (files.size() == 1) return files.begin()->first;
  for (const auto& [device, paths] : files) {
    if (const int status = invocation.run_on(paths); status != 0) _exit(status);
  }
  _exit(0);
}

void start(const Invocation& invocation) {
  require_own_runtime();
  for (const std::string& warning : private_runtime_warnings()) Console().warn(warning);
  const Selection selection;
  const std::string device =
      invocation.replays() ? device_of_replay(invocation, selection) : selection.search_device(invocation);
  fuzzer = new Fuzzer(invocation, selection, device);
  // libFuzzer ends a run that found nothing with exit(0), and has no hook for that.
  on_exit(
      [](int status, void* /*argument*/) {
        if (status == 0) fuzzer->judge_work();
      },
      nullptr);
  std::signal(kTimeoutSignal, [](int /*signal*/) { fuzzer->on_timeout_signal(); });
}

void replace_arguments(const Invocation& invocation, int& count, char**& values) {
  static std::vector<std::string> arguments = invocation.arguments();
  static std::vector<char*> pointers = pointers_to(arguments);
  count = static_cast<int>(arguments.size());
  values = pointers.data();
}

}  // namespace
}  // namespace warpfuzz::libfuzzer

int LLVMFuzzerInitialize(int* argc, char*** argv) try {
  using namespace warpfuzz::libfuzzer;
  const Invocation invocation = Invocation::parse({*argv, *argv + *argc});
  start(invocation);
  replace_arguments(invocation, *argc, *argv);
  program_threads = warpfuzz::device::other_program_threads();
  return 0;
} catch (const std::exception& error) {
  warpfuzz::libfuzzer::end_as_refusal(error.what());
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  warpfuzz::libfuzzer::note_libfuzzers_threads();
  warpfuzz::libfuzzer::fuzzer->run(warpfuzz::view_of(data, size));
  return 0;
} catch (const std::exception& error) {
  warpfuzz::libfuzzer::end_as_refusal(error.what());
}
