#pragma once

#include <string>

#include "cases/artefact.hpp"
#include "cli/program.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {

/// This fixture has a folder "cases" for the cases to minimize.
class PileTest : public Program {
 protected:
  /// Artefacts of fresh random cases, whether or not they fail.
  void add_random(const std::string& target, uint64_t count, const std::string& device = "h100") {
    for (uint64_t seed = 1; seed <= count; ++seed)
      write_file_atomically(folder / ("cases/crash-" + target + std::to_string(seed)),
                            encode_artefact({target, device, {.seed = seed}}));
  }

  /// Returns its path. `choices` are lines such as "n = 3".
  std::string add_case(const std::string& target, const std::string& choices,
                       const std::string& fields = "") {
    std::string path = "cases/" + std::to_string(++written_) + ".case";
    write_file_atomically(folder / path, "warpfuzz case 1\ntarget " + target + "\n" + fields +
                                             "\nchoices {\n" + choices + "\n}\n");
    return path;
  }

  static std::vector<std::string> lines_of(const std::string& text) {
    const std::vector<std::string_view> lines = split_lines(text);
    return {lines.begin(), lines.end()};
  }

  /// One field of every finding.
  static std::vector<std::string> each(const Result& result, const std::string& field) {
    std::vector<std::string> values;
    values.reserve(result.findings.size());
    for (const Fields& finding : result.findings) values.push_back(finding.at(field));
    return values;
  }

 private:
  int written_ = 0;
};

}  // namespace warpfuzz
