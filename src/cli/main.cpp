#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "cli/command.hpp"
#include "cli/program_arguments.hpp"
#include "cli/python_files.hpp"
#include "harness/execution/worker_main.hpp"
#include "harness/session/console.hpp"
#include "harness/session/interrupt.hpp"
#include "support/errors.hpp"
#include "support/suggestions.hpp"

namespace warpfuzz {
namespace {

constexpr std::array kCommands = {
    Command{"list", "Name the targets", "--planted", declare_list},
    Command{"check", "Replay the corpus, then run random cases and shrink failures",
            "--cases 1000 --junit results.xml", declare_check},
    Command{"fuzz", "Search for failures, guided by the kernels' coverage", "--time 10m --jobs 4",
            declare_fuzz},
    Command{"replay", "Run saved cases, or a target on your own data", "warpfuzz-out/findings",
            declare_replay},
    Command{"minimize", "Group failing cases by their bug, and shrink one of each", "crashes --time 5m",
            declare_minimize},
    Command{"export", "Write a reproducer that builds with nvcc alone", "crash.case -o reproducer",
            declare_export},
    Command{"mutate", "Plant mistakes in the kernels, and list those that no case notices", "--fail-below 90",
            declare_mutate},
    Command{"report", "Write up the bugs, coverage and runs that a folder of results holds",
            "warpfuzz-out --format html -o report.html", declare_report},
    Command{"corpus", "Add regression tests to the corpus, merge cases into it, or prune it",
            "merge warpfuzz-out --edges-only", declare_corpus},
    Command{"status", "Show how the campaigns in a folder are getting on", "warpfuzz-out", declare_status},
    Command{"doctor", "Show what this machine can run", "--json machine.json", declare_doctor},
    Command{"init", "Write a small project to start from", "my-kernels", declare_init},
    Command{"run", "Check any CUDA program, as it was built", "-- ./my_test --size 1000", declare_run},
};

constexpr std::array<std::string_view, 8> kCommandsWithTargets = {"list",     "check",  "fuzz",   "replay",
                                                                  "minimize", "corpus", "mutate", "export"};

std::string usage(const std::string& program) {
  std::string text = fmt::format(
      "Fuzzing and property testing for CUDA kernels.\n\nUsage: {} COMMAND [OPTIONS]\n\nCommands:\n",
      program);
  for (const Command& command : kCommands) text += fmt::format("  {:<9} {}\n", command.name, command.summary);
  return text + fmt::format(
                    "\nExample:\n  {0} check --cases 1000\n  {0} fuzz properties.py\n\n'{0} COMMAND --help' "
                    "lists a command's options, "
                    "and '{0} --version' gives the version.\n"
                    "Exit status: 0 nothing found, 1 findings, 2 the job could not be done.\n",
                    program);
}

const Command* command_named(const std::string& name) {
  const auto* found = std::ranges::find(kCommands, name, &Command::name);
  return found == kCommands.end() ? nullptr : found;
}

[[noreturn]] void refuse_command(const std::string& program, const std::string& word) {
  std::vector<std::string> words = {"--help", "--version"};
  for (const Command& command : kCommands) words.emplace_back(command.name);
  throw Refusal(fmt::format("'{}' is no command{}", word,
                            suggestion(word, words, fmt::format("; see '{} --help'", program))));
}

int dispatch(const std::string& program, std::vector<std::string> arguments) {
  if (arguments.empty()) {
    std::fputs(usage(program).c_str(), stderr);
    return kExitRefused;
  }
  if (arguments[0] == "help" && arguments.size() == 2) arguments = {arguments[1], "--help"};
  const std::string first = arguments[0];
  // Options may come before the command too.
  const auto word =
      first.starts_with('-') ? std::ranges::find_if(arguments, command_named) : arguments.begin();
  const Command* command = word == arguments.end() ? nullptr : command_named(*word);
  if (command == nullptr) {
    const bool wants_help = first == "--help" || first == "-h" || first == "help";
    if (!wants_help && first != "--version") refuse_command(program, first);
    std::fputs(wants_help ? usage(program).c_str() : "warpfuzz " WARPFUZZ_VERSION "\n", stdout);
    return kExitClean;
  }
  arguments.erase(word);
  const bool has_targets = std::ranges::count(kCommandsWithTargets, command->name) != 0;
  const auto is_case = [](const std::string& each) { return each.ends_with(".case"); };
  const bool lacks_case = command->name == "export" &&
                          std::none_of(arguments.begin(), std::ranges::find(arguments, "--"), is_case);
  if (has_targets) take_program(arguments, !lacks_case);
  const bool exports_run = lacks_case && std::ranges::count(arguments, "--") != 0;
  if (has_targets && !exports_run) take_python_files(arguments);
  OptionList options(command->name);
  const Action action = (exports_run ? declare_export_of_run : command->declare)(options);
  const std::string name = fmt::format("{} {}", program, command->name);
  const bool proceed = options.parse(name, std::string(command->summary),
                                     fmt::format("{} {}", name, command->example), arguments);
  if (!proceed) return kExitClean;
  register_program();
  return action(program);
}

/// Findings that nobody could read must not pass for none.
void require_delivered_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw Refusal("some of the standard output could not be written");
  if (std::ferror(stderr) != 0) throw Refusal("some of the standard error could not be written");
}

}  // namespace
}  // namespace warpfuzz

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> arguments(argv, argv + argc);
    warpfuzz::serve_if_worker(arguments);
    const std::string& program = arguments.at(0);
    warpfuzz::survive_failed_writes();
    const int status = warpfuzz::dispatch(program, {arguments.begin() + 1, arguments.end()});
    warpfuzz::require_delivered_output();
    return status;
  } catch (const std::exception& error) {
    warpfuzz::Console().warn(error.what());
    return warpfuzz::kExitRefused;
  }
}
