#include "reports/records/records.hpp"

#include <fmt/core.h>
#include <sys/random.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdlib>
#include <ctime>

#include "reports/output/coverage_text.hpp"
#include "support/random.hpp"
#include "support/strings.hpp"

namespace warpfuzz {

uint64_t count_named(const NamedCounts& counts, std::string_view name) {
  const auto found = counts.find(name);
  return found == counts.end() ? 0 : found->second;
}

JsonFields work_fields(const NamedCounts& counts, double seconds, const LineCoverage& lines) {
  JsonFields fields;
  for (const std::string_view name : kTallyNames) fields.emplace_back(name, count_named(counts, name));
  append(fields, {{"seconds", seconds},
                  {"lines", lines.total()},
                  {"lines_reached", lines.reached()},
                  {"unreached_lines", unreached_lines(lines)},
                  {"unlaunched_kernels", unlaunched_kernels(lines)}});
  return fields;
}

uint64_t cases_of(const RunRecord& run) {
  uint64_t cases = 0;
  for (const TargetRecord& target : run.targets) cases += count_named(target.counts, "cases");
  return cases;
}

/// Containers may share a host name, a process id and a clock.
std::string fresh_run_id(const std::string& command) {
  uint64_t noise = 0;
  if (getrandom(&noise, sizeof noise, GRND_NONBLOCK) < 0) noise = 0;
  const std::string unique =
      content_name(fmt::format("{} {} {} {}", noise, host_name(), getpid(), time_now()));
  return fmt::format("{}-{}-{}", utc_text(time_now(), "%Y%m%d-%H%M%S"), command, unique.substr(0, 10));
}

std::string_view command_in_run_id(std::string_view run_id) {
  constexpr size_t kTimeLength = std::string_view("20250131-235959-").size();
  const size_t end = run_id.rfind('-');
  const bool is_run_id = run_id.find_first_not_of("0123456789-") == kTimeLength &&
                         end != std::string_view::npos && end > kTimeLength;
  return is_run_id ? run_id.substr(kTimeLength, end - kTimeLength) : std::string_view();
}

void keep_stronger(std::string& verdict, const std::string& other) {
  if (!other.empty() && !verdict.starts_with("confirmed")) verdict = other;
}

double time_now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string utc_text(double time, const char* format) {
  const auto whole = static_cast<std::time_t>(time);
  std::tm parts{};
  gmtime_r(&whole, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

std::string host_name() {
  std::array<char, 65> host{};
  gethostname(host.data(), host.size() - 1);
  return host.data();
}

std::string content_name(std::string_view content) {
  uint64_t hash = content.size();
  for (const char c : content) hash = scramble(hash + static_cast<uint8_t>(c));
  return fmt::format("{:016x}", hash);
}

std::string bug_name(const ReportedFinding& reported) {
  return content_name(reported.target + "\n" + reported.signature);
}

CaseReference describe_case(std::string_view text) {
  CaseReference reference;
  std::string words;
  for (std::string_view line : split_lines(text)) {
    line = trim(line);
    const bool is_header = line.starts_with("digest ") || line.starts_with("signature ");
    while (!line.empty() && !line.starts_with('#')) {
      const std::string word(take_word(line));
      words.append(word) += ' ';
      if (is_header) continue;
      ++reference.size;
      const double number = std::abs(std::strtod(word.c_str(), nullptr));
      if (std::isfinite(number)) reference.magnitude += static_cast<uint64_t>(100 * std::log2(1 + number));
    }
  }
  reference.id = content_name(words);
  return reference;
}

std::string replay_command(const std::string& program, const std::string& case_path,
                           const std::vector<std::string>& options) {
  std::vector<std::string> words = {program, "replay", (case_path.starts_with('-') ? "./" : "") + case_path};
  words.insert(words.end(), options.begin(), options.end());
  return shell_command(words);
}

}  // namespace warpfuzz
