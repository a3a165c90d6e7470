#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/finding.hpp"

namespace warpfuzz {

/// Returns the name of every kind of finding.
std::vector<std::string> finding_kind_names();

/// `Suppressions` holds findings that the user has accepted. A rule is a line of `kind=GLOB`, `kernel=GLOB`
/// and `file=GLOB` fields, all of which must match. Double quotes hold blanks, and `#` starts a comment.
class Suppressions {
 public:
  /// `load` and `parse` throw a `Refusal` with the file and line of the first mistake.
  static Suppressions load(const std::string& path);
  static Suppressions parse(std::string_view text, const std::string& file_name);

  void add(const Suppressions& more) { rules_.insert(rules_.end(), more.rules_.begin(), more.rules_.end()); }

  bool empty() const { return rules_.empty(); }
  /// `kernel` is held against the kernel's name with and without its template arguments and namespaces.
  /// `file` is held against the blamed frame's path, and against each tail of it that starts after a slash.
  bool match(const Finding& finding) const;

 private:
  /// An empty glob stands for a field that was not given.
  struct Rule {
    std::string kind;
    std::string kernel;
    std::string file;
  };

  static Rule parse_rule(const std::vector<std::string>& fields);

  std::vector<Rule> rules_;
};

}  // namespace warpfuzz
