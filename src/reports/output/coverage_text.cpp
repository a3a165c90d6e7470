#include "reports/output/coverage_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/files.hpp"
#include "common/strings.hpp"

namespace warpfuzz {
namespace {

constexpr size_t kFilesShown = 10;

std::vector<std::string> unreached_ranges(const LineCoverage::Lines& lines) {
  std::vector<std::string> ranges;
  uint32_t first = 0;
  for (const auto& [line, reached] : lines) {
    if (reached) {
      first = 0;
    } else if (first == 0) {
      first = line;
      ranges.push_back(std::to_string(line));
    } else {
      ranges.back() = fmt::format("{}-{}", first, line);
    }
  }
  return ranges;
}

}  // namespace

std::string lines_percent(const LineCoverage& coverage) {
  const uint64_t tenths = coverage.reached() * 1000 / std::max<uint64_t>(coverage.total(), 1);
  return fmt::format("{}.{}%", tenths / 10, tenths % 10);
}

std::string lines_tally(const LineCoverage& coverage) {
  return fmt::format("{} of {} ({})", with_commas(coverage.reached()),
                     counted(coverage.total(), "kernel line"), lines_percent(coverage));
}

std::vector<std::string> unreached_lines(const LineCoverage& coverage) {
  std::vector<std::string> places;
  for (const auto& [file, lines] : coverage.files()) {
    const std::vector<std::string> ranges = unreached_ranges(lines);
    if (!ranges.empty()) places.push_back(fmt::format("{}:{}", short_path(file), join(ranges, ",")));
  }
  return places;
}

std::string coverage_to_text(const LineCoverage& coverage) {
  if (coverage.empty()) return "";
  const std::vector<std::string> places = unreached_lines(coverage);
  std::string text = fmt::format("reached {}{}", lines_tally(coverage), places.empty() ? "" : ", but not");
  for (size_t i = 0; i < std::min(places.size(), kFilesShown); ++i) text += "\n  " + printable(places[i]);
  if (places.size() > kFilesShown)
    text += fmt::format("\n  and lines of {}", counted(places.size() - kFilesShown, "more file"));
  return text;
}

}  // namespace warpfuzz
