#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "common/finding.hpp"
#include "reports/finding_log.hpp"

namespace warpfuzz {

/// One line without a line end, for passing between processes. Host addresses mean nothing there and are left
/// out.
std::string finding_to_json(const Finding& finding);
/// Throws a `Refusal` if `text` is no finding.
Finding finding_from_json(std::string_view text);

/// The target and signature of each of `findings` and `known`. Throws a `Refusal` that names the file.
std::set<FindingLog::Key> signatures_from_json(std::string_view text, const std::string& file_name);

/// An entry of `findings` in what `--json` writes, on one line. The reader throws a `Refusal` if `text` is
/// none.
std::string reported_finding_to_json(const ReportedFinding& reported);
ReportedFinding reported_finding_from_json(std::string_view text);

using JsonValue = std::variant<bool, uint64_t, double, std::string, std::vector<std::string>>;
using JsonFields = std::vector<std::pair<std::string, JsonValue>>;

using JsonLists = std::vector<std::pair<std::string, std::vector<JsonFields>>>;

/// An object with `findings` and each of the lists.
std::string findings_with_lists_to_json(const std::vector<ReportedFinding>& findings, const JsonLists& lists);

/// An object with the fields of `summary`, and `items` as a list of that name.
std::string listing_to_json(const JsonFields& summary, const std::string& name,
                            const std::vector<JsonFields>& items);

/// What `--json` writes: `findings`, `suppressed`, `known`, the fields of `summary` and, if there are any,
/// `targets`.
std::string results_to_json(const FindingLog& log, const JsonFields& summary,
                            const std::vector<JsonFields>& targets = {});

}  // namespace warpfuzz
