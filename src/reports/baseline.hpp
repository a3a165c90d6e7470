#pragma once

#include <set>
#include <string>
#include <utility>

namespace warpfuzz {

/// The bugs that are known already, by target and signature.
class Baseline {
 public:
  /// Adds those of a file: the JSON of an earlier run or report, or a signature a line. Throws a `Refusal`
  /// that names the file and the mistake.
  void load(const std::string& path);

  /// A signature that was given without a target holds for all.
  bool has(const std::string& target, const std::string& signature) const {
    return known_.contains({target, signature}) || known_.contains({"", signature});
  }

 private:
  std::set<std::pair<std::string, std::string>> known_;
};

}  // namespace warpfuzz
