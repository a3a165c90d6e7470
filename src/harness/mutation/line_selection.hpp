#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>
#include "model/line_coverage.hpp"

namespace warpfuzz {

/// The source lines to mutate. Until something is added, it holds all of them.
class LineSelection {
 public:
  /// Takes "FILE", "FILE:LINE" or "FILE:FIRST-LAST". Throws a `Refusal`.
  void add_range(const std::string& text);
  /// Adds the lines that a unified diff adds or changes. Throws a `Refusal` if the text is neither that nor
  /// empty.
  void add_diff(std::string_view text);

  /// Says whether it comes from a diff, which need not touch any kernel.
  bool may_be_empty() const { return has_diff_; }
  /// A path is matched by its end, since a compiler records it whole and a diff has it from its project's
  /// root.
  bool holds(const std::string& file, uint32_t line) const { return holds_any(file, line, line); }
  bool holds_any(const std::string& file, uint32_t first, uint32_t last) const;
  /// Gives the paths as they were written.
  std::set<std::string> files() const;
  /// Gives a file that `add_range` has named and that has none of these lines, or else an empty text.
  std::string unknown_file(const LineCoverage& kernel_lines) const;

 private:
  struct Range {
    std::string file;
    uint32_t first = 0;
    uint32_t last = UINT32_MAX;
  };

  std::vector<Range> ranges_;
  std::vector<std::string> named_files_;
  bool has_diff_ = false;
};

}  // namespace warpfuzz
