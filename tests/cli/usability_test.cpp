#include "cli/program.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Usability = Program;

std::vector<std::string> commands_in(std::string_view help) {
  std::vector<std::string> commands;
  for (std::string_view line : split_lines(help.substr(help.find("Commands:")))) {
    if (line.empty()) break;
    if (line.starts_with("  ")) commands.emplace_back(take_word(line));
  }
  return commands;
}

TEST_F(Usability, EveryCommandHasHelpWithAnExample) {
  const std::vector<std::string> commands = commands_in(run("--help").out);
  EXPECT_THAT(run("--help").out, HasSubstr("Example:"));
  EXPECT_THAT(commands, testing::IsSupersetOf({"check", "fuzz", "init", "run"}));
  for (const std::string& command : commands) {
    const Result result = run(command + " --help");
    EXPECT_EQ(result.status, 0) << command;
    EXPECT_THAT(result.out, AllOf(HasSubstr("Example:\n  " SAMPLE_PROPERTIES " " + command + " "),
                                  testing::EndsWith("\n")));
  }
}

TEST_F(Usability, ASlipGetsASuggestion) {
  const std::vector<std::pair<std::string, std::string>> slips = {
      {"chekc", "check"},
      {"minimise", "minimize"},
      {"--verison", "--version"},
      {"check --case 5", "--cases"},
      {"fuzz --stop_at_first", "--stop-at-first"},
      {"replay --devcie=v100", "--device"},
      {"check -seed 1", "--seed"},
      {"corpus prnue", "prune"},
      {"check vectr", "vector"},
      {"check vector.twise", "vector.twice"},
      {"check twice", "vector.twice"},
      {"check vector+overun", "vector+overrun"},
      {"check vector.twice-overrun", "vector.twice+overrun"}};
  for (const auto& [arguments, meant] : slips) {
    const Result result = run(arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.err, HasSubstr("did you mean '" + meant + "'?")) << arguments;
  }
}

TEST_F(Usability, AWordOfTheWrongKindIsExplained) {
  EXPECT_THAT(run("replay vector.twice").err, HasSubstr("vector.twice is a target, not a case"));
  EXPECT_THAT(run("replay vector --input 1").err,
              HasSubstr("'vector' is a pattern; name one target, such as 'vector."));
  EXPECT_THAT(run("check vector.twice --junit -").err, HasSubstr("name a file, such as /dev/stdout"));
}

TEST_F(Usability, AWordLikeNoOtherGetsNoSuggestion) {
  for (const std::string arguments : {"banana", "check --banana", "check banana", "check ''"}) {
    const Result result = run(arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.err, Not(HasSubstr("did you mean"))) << arguments;
  }
}

TEST_F(Usability, ColourFollowsTheTerminalAndNoColor) {
  constexpr std::string_view kColourEnd = "\x1b[0m";
  const std::string check = shell_quote(SAMPLE_PROPERTIES) + " check vector.twice+overrun --seed 1";
  EXPECT_THAT(run_shell("-u NO_COLOR TERM=xterm " + check).out, Not(HasSubstr("\x1b")));
  if (run_shell("sh -c 'script -qec true /dev/null'").status != 0) GTEST_SKIP() << "'script' is missing";
  const auto on_terminal = [&](const std::string& environment) {
    return run_shell(environment + " sh -c 'script -qec \"$0\" /dev/null </dev/null' " + shell_quote(check))
        .out;
  };
  EXPECT_THAT(on_terminal("-u NO_COLOR TERM=xterm"), HasSubstr(kColourEnd));
  for (const char* environment : {"NO_COLOR=1 TERM=xterm", "-u NO_COLOR TERM=dumb"})
    EXPECT_THAT(on_terminal(environment), AllOf(HasSubstr("out-of-bounds"), Not(HasSubstr(kColourEnd))));
}

TEST_F(Usability, ASearchThatLaunchesNothingIsAnError) {
  for (const std::string search : {"check --cases 30", "fuzz --jobs 1 --time 0.1"}) {
    const Result result = run(search + " host.input+unused");
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("host.input+unused: no case launched a kernel"));
  }
}

}  // namespace
}  // namespace warpfuzz
