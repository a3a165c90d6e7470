#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/finding.hpp"
#include "reports/finding_log.hpp"
#include "reports/output/json_fields.hpp"

namespace warpfuzz {

/// Returns one line without a line end, for passing between processes. Host addresses mean nothing there and
/// are left out.
std::string finding_to_json(const Finding& finding);
/// Throws a `Refusal` if `text` is no finding.
Finding finding_from_json(std::string_view text);

/// Reads each bug under `findings`, with the races of its missing barrier, and each under `known`. Throws a
/// `Refusal` that names the file, also if it is of a later version.
std::vector<KnownBug> known_bugs_from_json(std::string_view text, const std::string& file_name);

/// These write and read an entry of `findings` in what `--json` writes, on one line. The reader throws a
/// `Refusal` if `text` is no such entry.
std::string reported_finding_to_json(const ReportedFinding& reported);
ReportedFinding reported_finding_from_json(std::string_view text);

/// `JsonResults` holds what `--json` writes, for any command.
struct JsonResults {
  std::string command;
  std::vector<ReportedFinding> findings;
  JsonFields fields;
  JsonLists lists;
};

/// Returns results that hold the log's findings, `suppressed`, `known` and `tolerated`.
JsonResults results_of(std::string command, const FindingLog& log);
std::string results_to_json(const JsonResults& results);

}  // namespace warpfuzz
