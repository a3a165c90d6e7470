#pragma once

#include <gmock/gmock.h>
#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "reports/scratch_folder.hpp"
#include "support/strings.hpp"

namespace warpfuzz {

/// A JSON object's members as text. A list of strings is joined by line ends.
using Fields = std::map<std::string, std::string>;

struct Result {
  int status = -1;  ///< 128 plus the signal, if one killed it.
  std::string out;
  std::string err;
  // From --json, if it was written.
  Fields summary;
  std::vector<Fields> findings;

  uint64_t count(const std::string& name) const { return std::stoull(summary.at(name)); }
  /// Throws, with the output, unless there is exactly one finding.
  Fields only_finding() const;
};

/// Runs the sample property binary in a folder of its own.
class Program : public ::testing::Test {
 protected:
  // Each test binary names its own program, so these two cannot be in the library.
#ifdef SAMPLE_PROPERTIES
  /// `arguments` are shell words; `--json` is added.
  Result run(const std::string& arguments, const std::string& environment = "") {
    return finish(start(arguments, environment));
  }
  pid_t start(const std::string& arguments, const std::string& environment = "") {
    return start_shell(environment + " " + shell_quote(SAMPLE_PROPERTIES) + " " + arguments +
                       " --json result.json");
  }
#endif

  Result run_shell(const std::string& command);

  pid_t start_shell(const std::string& command);
  Result finish(pid_t process);

  bool has_printed(const std::string& file, const std::string& text) const;
  /// Whether `condition` comes true within a minute.
  static bool eventually(const std::function<bool()>& condition);

  ScratchFolder folder;
};

}  // namespace warpfuzz
