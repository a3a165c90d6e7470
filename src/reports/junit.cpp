#include "reports/junit.hpp"

#include <fmt/core.h>

#include "reports/strings.hpp"
#include "reports/text.hpp"

namespace warpfuzz {
namespace {

/// XML has no way to write most control characters, so they are spelt out.
std::string escape(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split_lines(text)) {
    std::string& escaped = lines.emplace_back();
    for (const char c : printable(line)) {
      switch (c) {
        case '&': escaped += "&amp;"; break;
        case '<': escaped += "&lt;"; break;
        case '>': escaped += "&gt;"; break;
        case '"': escaped += "&quot;"; break;
        default: escaped += c;
      }
    }
  }
  return join(lines, "\n");
}

/// The schema allows one `failure` in a test case, so it holds all of the target's findings.
std::string failure_element(FindingLog& log, const std::string& target) {
  const Finding* first = nullptr;
  std::vector<std::string> texts;
  for (const ReportedFinding& reported : log.findings()) {
    if (reported.target != target) continue;
    if (first == nullptr) first = &reported.finding;
    texts.push_back(finding_to_text(reported, log.sources(), false));
  }
  if (first == nullptr) return "";
  return fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", name_of(first->kind),
                     escape(first->message), escape(join(texts, "\n")));
}

}  // namespace

std::string results_to_junit(FindingLog& log, std::span<const JunitTest> tests) {
  std::string cases;
  size_t failures = 0;
  size_t errors = 0;
  double seconds = 0;
  for (const JunitTest& test : tests) {
    std::string body = failure_element(log, test.target);
    if (!body.empty()) {
      ++failures;
    } else if (!test.error.empty()) {
      ++errors;
      body = fmt::format(R"(<error type="refusal" message="{}"/>)", escape(test.error));
    }
    seconds += test.seconds;
    cases += fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
                         escape(test.target.substr(0, test.target.find('.'))), escape(test.target),
                         test.seconds, body);
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"warpfuzz\" tests=\"{}\" failures=\"{}\" errors=\"{}\" time=\"{:.3f}\">\n"
      "{}  </testsuite>\n</testsuites>\n",
      tests.size(), failures, errors, seconds, cases);
}

}  // namespace warpfuzz
