#pragma once

#include <string>
#include <vector>

#include "cli/option_list.hpp"

/// A command that takes targets also takes a whole program after `--`, which is then its only target.
namespace warpfuzz {

/// Removes the program and its arguments, if the words after `--` are such: they hold a placeholder, or an
/// option says how the program gets its file. With `may_be_fixed`, a program's path is enough.
void take_program(std::vector<std::string>& arguments, bool may_be_fixed);
bool has_taken_program();

void declare_program_options(OptionList& options);

/// Call it once the options are parsed. Throws a `Refusal` if they do not fit the program.
void register_program();

/// Gives the words that name the program again, which end a command. It is empty if there is none.
std::vector<std::string> program_words();

}  // namespace warpfuzz
