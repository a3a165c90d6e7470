#include "reports/output/mutants.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "reports/output/json_support.hpp"
#include "reports/records/project_paths.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

std::string survivors_text(const std::vector<MutantResult>& results, SourceLines& sources) {
  std::string text;
  const Mutant* last = nullptr;
  for (const MutantResult& result : results) {
    if (result.status != MutantStatus::Survived) continue;
    const Mutant& mutant = result.mutant;
    if (last == nullptr || last->line != mutant.line || last->file != mutant.file)
      text += fmt::format("  {}:{} | {}\n", printable(short_path(mutant.file)), mutant.line,
                          printable(sources.text(mutant.file, mutant.line)));
    text += fmt::format("      {}{}\n", mutant.description,
                        mutant.column == 0 ? "" : fmt::format(" (column {})", mutant.column));
    last = &mutant;
  }
  return text.empty() ? "" : "\nSurvived: every case passes although\n" + text;
}

std::string unreached_text(const std::vector<MutantResult>& results) {
  std::map<std::string, std::set<uint32_t>> files;
  for (const MutantResult& result : results) {
    if (result.status == MutantStatus::Unreached) files[result.mutant.file].insert(result.mutant.line);
  }
  std::string text;
  for (const auto& [file, lines] : files) {
    std::vector<std::string> numbers;
    for (const uint32_t line : lines) numbers.push_back(std::to_string(line));
    text += fmt::format("  {}: {}\n", printable(short_path(file)), join(numbers, ", "));
  }
  return text.empty() ? "" : "\nNot reached: no case runs some of the code on these lines\n" + text;
}

std::string killers_text(const std::vector<MutantResult>& results) {
  std::map<std::string, uint64_t> kinds;
  for (const MutantResult& result : results) {
    if (result.status == MutantStatus::Killed || result.status == MutantStatus::TimedOut)
      ++kinds[result.reason];
  }
  std::vector<std::string> parts;
  parts.reserve(kinds.size());
  for (const auto& [kind, count] : kinds) parts.push_back(fmt::format("{} {}", with_commas(count), kind));
  return parts.empty() ? "" : fmt::format("\nKilled by: {}\n", join(parts, ", "));
}

nlohmann::json element_of(const MutantResult& result) {
  constexpr std::array<std::string_view, kMutantStatusNames.size()> kStatuses = {
      "NoCoverage", "Survived", "Killed", "Timeout", "RuntimeError"};
  const Mutant& mutant = result.mutant;
  const uint32_t column = std::max(mutant.column, 1U);
  nlohmann::json json = {{"id", fmt::format("{:016x}", mutant.id)},
                         {"mutatorName", mutant.mutator},
                         {"description", mutant.description},
                         {"status", kStatuses.at(static_cast<size_t>(result.status))},
                         {"testsCompleted", result.cases}};
  json["location"]["start"] = {{"line", mutant.line}, {"column", column}};
  json["location"]["end"] = {{"line", mutant.line}, {"column", column + 1}};
  if (!result.reason.empty()) json["statusReason"] = fmt::format("{} in {}", result.reason, result.target);
  return json;
}

}  // namespace

std::string mutation_score_text(const MutationScore& score) {
  // Rounding up could show a score as meeting a threshold that it misses.
  return fmt::format("{:.1f}% of {} killed", std::floor(score.percent() * 10) / 10,
                     counted(score.reached(), "reached mutant"));
}

std::string mutants_to_text(const std::vector<MutantResult>& results, SourceLines& sources) {
  return survivors_text(results, sources) + unreached_text(results) + killers_text(results);
}

JsonFields mutant_fields(const MutantResult& result) {
  const Mutant& mutant = result.mutant;
  return {{"file", mutant.file},
          {"line", uint64_t{mutant.line}},
          {"column", uint64_t{mutant.column}},
          {"mutator", mutant.mutator},
          {"description", mutant.description},
          {"status", std::string(name_of(result.status))},
          {"target", result.target},
          {"reason", result.reason},
          {"cases", result.cases}};
}

std::string mutants_to_elements_json(const std::vector<MutantResult>& results) {
  nlohmann::json json = {{"schemaVersion", "2"},
                         {"thresholds", {{"high", 90}, {"low", 70}}},
                         {"files", nlohmann::json::object()}};
  json["framework"]["name"] = "warpfuzz";
  std::map<std::string, std::string> paths;
  for (const MutantResult& result : results) {
    const auto [path, is_new] = paths.try_emplace(result.mutant.file);
    if (is_new) {
      const ProjectFile file = locate_source(result.mutant.file);
      path->second = file.path;
      json["files"][file.path]["language"] = file.path.ends_with(".py") ? "python" : "cpp";
      json["files"][file.path]["source"] = read_if_present(file.location);
    }
    json["files"][path->second]["mutants"].push_back(element_of(result));
  }
  return dump_json(json) + "\n";
}

}  // namespace warpfuzz
