#include "harness.hpp"
#include "model/draw_counts.hpp"
#include "model/line_coverage.hpp"
#include "model/wrong_cells.hpp"
#include "reports/output/json.hpp"
#include "reports/records/records.hpp"

using namespace warpfuzz;
using namespace warpfuzz::fuzzing;

namespace {

template <class Record>
void check_record(std::string_view text) {
  Record record;
  if (!accepts([&] { record_from_json(text, record); })) return;
  Record again;
  record_from_json(record_to_json(record), again);
}

void parse_records(std::string_view text) {
  check_record<RunRecord>(text);
  check_record<FindingRecord>(text);
  check_record<RetrialRecord>(text);
  accepts([&] { known_bugs_from_json(text, "baseline"); });
  accepts([&] { finding_to_json(finding_from_json(text)); });
  accepts([&] { reported_finding_to_json(reported_finding_from_json(text)); });
}

void parse_messages(std::string_view bytes) {
  const LineCoverage lines = LineCoverage::decode(bytes);
  require(LineCoverage::decode(lines.encode()).files() == lines.files(), "line coverage reads back");
  decode_wrong_cells(bytes);
  DrawCounts().merge_encoded(bytes);
}

}  // namespace

/// What warpfuzz writes for itself: the records under `--out`, baselines, and messages between processes.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text = text_of(data, size);
  if (text.starts_with('{')) {
    parse_records(text);
  } else {
    parse_messages(text);
  }
  return 0;
}
