#include "reports/output/coverage_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/function_names.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

std::string first_few(const std::vector<std::string>& items, std::string_view noun_for_more) {
  constexpr size_t kShown = 10;
  std::string text;
  for (size_t i = 0; i < std::min(items.size(), kShown); ++i) text += "\n  " + printable(items[i]);
  return items.size() > kShown ? text + "\n  and " + counted(items.size() - kShown, noun_for_more) : text;
}

std::string source_text(const KernelSource& kernel) {
  return kernel.line == 0 ? "" : fmt::format(" at {}:{}", short_path(kernel.file), kernel.line);
}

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

std::vector<std::string> unlaunched_kernels(const LineCoverage& coverage) {
  std::vector<std::string> names;
  for (const auto& [kernel, launched] : coverage.kernels()) {
    if (!launched) names.push_back(instance_name(kernel.name) + source_text(kernel));
  }
  return names;
}

std::vector<std::string> unlaunched_kernel_lines(const LineCoverage& coverage) {
  std::map<KernelSource, std::vector<std::string_view>> instances;
  for (const auto& [kernel, launched] : coverage.kernels()) {
    if (!launched)
      instances[{kernel.file, plain_function_name(kernel.name), kernel.line}].push_back(kernel.name);
  }
  std::vector<std::string> lines;
  lines.reserve(instances.size());
  for (const auto& [kernel, names] : instances) {
    lines.push_back(names.size() == 1 ? kernel_title(names[0]) + source_text(kernel)
                                      : fmt::format("{}<...>{} ({})", kernel.name, source_text(kernel),
                                                    counted(names.size(), "instance")));
  }
  return lines;
}

std::string unlaunched_kernels_text(const LineCoverage& coverage) {
  if (coverage.unlaunched() == 0) return "";
  return fmt::format("never launched {}{}", counted(coverage.unlaunched(), "kernel"),
                     first_few(unlaunched_kernel_lines(coverage), "more line"));
}

std::string coverage_to_text(const LineCoverage& coverage) {
  const std::vector<std::string> places = unreached_lines(coverage);
  std::string kernels = unlaunched_kernels_text(coverage);
  if (coverage.total() == 0) return kernels;
  return fmt::format("reached {}{}{}{}{}", lines_tally(coverage), places.empty() ? "" : ", but not",
                     first_few(places, "more file"), kernels.empty() ? "" : "\n", kernels);
}

}  // namespace warpfuzz
