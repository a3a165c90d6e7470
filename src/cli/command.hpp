#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cli/option_list.hpp"

namespace warpfuzz {

inline constexpr int kExitClean = 0;
inline constexpr int kExitFindings = 1;
inline constexpr int kExitRefused = 2;

/// Does a command's work once its options are parsed, and returns the exit status. It gets the program's name
/// as the user typed it.
using Action = std::function<int(const std::string& program)>;

/// `Command` is a row of the table in main.cpp.
struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view example;  ///< These arguments follow the command's name.
  Action (*declare)(OptionList& options);
};

Action declare_list(OptionList& options);
Action declare_check(OptionList& options);
Action declare_fuzz(OptionList& options);
Action declare_replay(OptionList& options);
Action declare_corpus(OptionList& options);
Action declare_minimize(OptionList& options);
Action declare_mutate(OptionList& options);
Action declare_export(OptionList& options);
Action declare_status(OptionList& options);
Action declare_report(OptionList& options);
Action declare_doctor(OptionList& options);
Action declare_init(OptionList& options);
Action declare_run(OptionList& options);
/// This is `export` with a program in the place of a case.
Action declare_export_of_run(OptionList& options);

}  // namespace warpfuzz
