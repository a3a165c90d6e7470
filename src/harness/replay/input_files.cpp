#include "harness/replay/input_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cases/literals/held_literal.hpp"
#include "formats/archives/input_file.hpp"
#include "formats/formats.hpp"
#include "harness/replay/input_fit.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using Event = FitEvent::Type;

constexpr size_t kLongestShownNumber = 24;

bool exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

bool is_number(const std::string& word) {
  const size_t start = word.starts_with("0x") || word.starts_with("0X") ? 2 : 0;
  const char* digits = start == 0 ? "0123456789_" : "0123456789_abcdefABCDEF";
  return word.size() > start && word.find_first_not_of(digits, start) == std::string::npos && !exists(word);
}

/// `source` is a path or a number.
ParsedInput read_source(const std::string& source) {
  if (!is_number(source)) return read_input_file(read_file(source, kMaxInputBytes), source);
  const bool is_long = source.size() > kLongestShownNumber;
  return {is_long ? source.substr(0, kLongestShownNumber) + "..." : source, read_operands(source, "--input")};
}

void add_once(std::vector<std::string>& lines, std::string line) {
  if (std::ranges::find(lines, line) == lines.end()) lines.push_back(std::move(line));
}

std::string taken_labels(const Outcome& outcome) {
  std::vector<std::string> labels;
  for (const FitEvent& event : outcome.fit_events) {
    if (event.type == Event::Taken) add_once(labels, event.label);
  }
  return join(labels, ", ");
}

}  // namespace

InputFiles::InputFiles(const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    const size_t sign = argument.find_first_of("=/");
    const bool has_label = sign != std::string::npos && argument[sign] == '=' && !exists(argument);
    ParsedInput file = read_source(has_label ? argument.substr(sign + 1) : argument);
    names_.push_back(std::move(file.name));
    choices_.push_back({.type = ChoiceType::Input, .label = has_label ? argument.substr(0, sign) : ""});
    set_literal(choices_.back(), std::move(file.data));
  }
}

std::string InputFiles::name_of(const FitEvent& event) const {
  return event.input < names_.size() ? names_[event.input] : "the input";
}

std::string InputFiles::misfit_complaint(const FitEvent& misfit, const Outcome& outcome) const {
  if (misfit.type != Event::Missing) {
    return misfit.input < names_.size()
               ? fmt::format("{} cannot be {}: {}", name_of(misfit), misfit.label, misfit.text)
               : fmt::format("with these inputs, {}", misfit.text);
  }
  const std::string taken = taken_labels(outcome);
  return fmt::format("too few inputs: {}nothing is left for {}, which is {}",
                     taken.empty() ? "" : fmt::format("after {}, ", taken), misfit.label, misfit.text);
}

std::string InputFiles::complaint(const Outcome& outcome) const {
  if (const FitEvent* misfit = misfit_of(outcome)) return misfit_complaint(*misfit, outcome);
  if (outcome.report.status == CaseStatus::Rejected) return "the property rejects these inputs";
  if (outcome.report.status == CaseStatus::Skipped && outcome.findings.empty())
    return "these inputs do not fit the --memory-cap or the device, or a disabled check ended the case";
  const std::string taken = taken_labels(outcome);
  for (size_t i = 0; i < choices_.size(); ++i) {
    const size_t parts = std::max<size_t>(literal_of(choices_[i]).numbers.size(), 1);
    const auto used =
        static_cast<size_t>(std::ranges::count_if(outcome.fit_events, [&](const FitEvent& event) {
          return event.type == Event::Taken && event.input == i;
        }));
    if (used == parts) continue;
    if (used > 0)
      return fmt::format("too many numbers: {} has {}, and the property took {}", names_[i], parts, used);
    const std::string takes = taken.empty() ? "took no data" : "took only " + taken;
    if (choices_[i].label.empty())
      return fmt::format("too many inputs: the property {}, so {} is left over", takes, names_[i]);
    return fmt::format("no draw called '{}' took {}; the property {}", choices_[i].label, names_[i], takes);
  }
  return "";
}

std::vector<std::string> InputFiles::uses(const Outcome& outcome) const {
  std::vector<std::string> lines;
  for (const FitEvent& event : outcome.fit_events) {
    if (event.type == Event::Generated) add_once(lines, event.label + " is generated");
    if (event.type != Event::Taken) continue;
    add_once(lines, fmt::format("{} is from {}: {}", event.label, name_of(event),
                                summary_of(literal_of(choices_.at(event.input)))));
  }
  return lines;
}

std::vector<std::string> InputFiles::warnings(const Outcome& outcome) const {
  std::vector<std::string> lines;
  std::vector<std::string> limits;
  for (const FitEvent& event : outcome.fit_events) {
    if (event.type == Event::Altered) lines.push_back(fmt::format("{}: {}", name_of(event), event.text));
    if (event.type == Event::OverALimit) add_once(limits, event.text);
  }
  if (!limits.empty() && !outcome.findings.empty()) {
    lines.push_back(
        fmt::format("the data is over the property's limits on drawn sizes ({}), which matters only if the "
                    "launcher has them too",
                    join(limits, ", ")));
  }
  return lines;
}

}  // namespace warpfuzz
