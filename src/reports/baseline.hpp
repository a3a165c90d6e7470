#pragma once

#include <string>
#include <vector>

#include "model/finding.hpp"
#include "reports/source_lines.hpp"

namespace warpfuzz {

/// `KnownBug` is one bug in the JSON of a run or a report.
struct KnownBug {
  std::string target;  ///< If it is empty, the bug is known in every target.
  std::string signature;
  Finding finding;  ///< It is empty for an entry of `known`.
};

/// `Baseline` holds the bugs that are known already.
class Baseline {
 public:
  /// Adds those of a file: the JSON of an earlier run or report, or the start of a signature on each line.
  /// Throws a `Refusal` that names the file and the mistake.
  void load(const std::string& path);

  bool empty() const { return prefixes_.empty() && entries_.empty(); }
  /// An entry of JSON stands for one bug. If it cannot tell several apart, it takes the first that it is
  /// asked about.
  bool has(const std::string& target, const std::string& signature, const Finding& finding,
           SourceLines& sources);

 private:
  struct Entry {
    KnownBug bug;
    /// This is the signature that it stands for, if its own is only the start of that.
    std::string taken;
  };

  std::vector<std::string> prefixes_;
  std::vector<Entry> entries_;
};

}  // namespace warpfuzz
