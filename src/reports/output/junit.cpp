#include "reports/output/junit.hpp"

#include <fmt/core.h>

#include "reports/output/text.hpp"
#include "reports/records/records.hpp"
#include "support/strings.hpp"

namespace warpfuzz {

void JunitTest::add(const ReportedFinding& reported, SourceLines& sources) {
  if (kind.empty()) {
    kind = name_of(reported.finding.kind);
    message = reported.finding.message;
  }
  text += (text.empty() ? "" : "\n") + finding_to_text(reported, sources, false);
}

/// Ant's schema demands the attributes and the empty elements that Jenkins's only allows.
std::string tests_to_junit(std::span<const JunitTest> tests, double started, const std::string& host) {
  std::string cases;
  size_t failures = 0;
  size_t errors = 0;
  double seconds = 0;
  for (const JunitTest& test : tests) {
    std::string body;
    if (!test.kind.empty()) {
      ++failures;
      body = fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", test.kind,
                         markup_text(test.message), markup_text(test.text));
    } else if (!test.error.empty()) {
      ++errors;
      body = fmt::format(R"(<error type="refusal" message="{}"/>)", markup_text(test.error));
    }
    seconds += test.seconds;
    cases += fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
                         markup_text(test.target.substr(0, test.target.find('.'))), markup_text(test.target),
                         test.seconds, body);
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"warpfuzz\" tests=\"{}\" failures=\"{}\" errors=\"{}\" time=\"{:.3f}\""
      " package=\"warpfuzz\" id=\"0\" timestamp=\"{}\" hostname=\"{}\">\n"
      "    <properties/>\n{}    <system-out/>\n    <system-err/>\n  </testsuite>\n</testsuites>\n",
      tests.size(), failures, errors, seconds, utc_text(started, "%Y-%m-%dT%H:%M:%S"),
      trim(host).empty() ? "localhost" : markup_text(host), cases);
}

std::string results_to_junit(FindingLog& log, std::span<const JunitTest> tests) {
  std::vector<JunitTest> judged(tests.begin(), tests.end());
  double started = time_now();
  for (JunitTest& test : judged) {
    started -= test.seconds;
    for (const ReportedFinding& reported : log.findings()) {
      if (reported.target == test.target) test.add(reported, log.sources());
    }
  }
  return tests_to_junit(judged, started, host_name());
}

}  // namespace warpfuzz
