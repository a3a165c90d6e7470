#pragma once

#include <string>
#include <vector>

#include "warpfuzz/case.hpp"

namespace warpfuzz {

/// What one run of a fuzzed program is given.
struct Invocation {
  std::vector<std::string> arguments;
  std::string stdin_path;  ///< It is empty unless the file is the standard input.
};

/// The generator of a fuzzed program: it draws the file, and a number for each `@int`.
class ProgramInputs {
 public:
  /// `command` still has its placeholders. The rest comes from the supervisor's variables.
  explicit ProgramInputs(std::vector<std::string> command);

  /// Writes the file too. A fresh one is one of the user's examples.
  Invocation draw(Case& c) const;

 private:
  std::string draw_file(Case& c) const;

  std::vector<std::string> command_;
  std::vector<std::string> examples_;
  std::string stem_;  ///< This is the path of the file, without its extension.
  bool reads_stdin_;
};

}  // namespace warpfuzz
