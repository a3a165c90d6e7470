#include "harness/campaign/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "support/strings.hpp"

namespace warpfuzz {
namespace {

void keep_most_telling(std::vector<TargetProgress>& targets, size_t count) {
  std::ranges::stable_sort(targets, std::greater<>(), [](const TargetProgress& row) {
    return std::tuple(row.search.jobs > 0, row.findings > 0 || row.has_error, row.search.share);
  });
  targets.resize(count);
  std::ranges::sort(targets, {}, &TargetProgress::target);
}

}  // namespace

void store(const SearchState& search, TargetRecord& record) {
  record.counts["edges"] = search.edges;
  record.counts["corpus"] = search.corpus;
  record.extra = {{"disk_bytes", search.disk_bytes},
                  {"jobs", search.jobs},
                  {"share", search.share},
                  {"gain", search.yield.gain},
                  {"gain_seconds", search.yield.seconds}};
}

TargetProgress progress_of(const TargetRecord& record) {
  const JsonFields& extra = record.extra;
  return {.target = record.target,
          .cases = count_named(record.counts, "cases"),
          .seconds = record.seconds,
          .findings = record.occurrences.size(),
          .has_error = !record.error.empty(),
          .search = {.edges = count_named(record.counts, "edges"),
                     .corpus = count_named(record.counts, "corpus"),
                     .disk_bytes = static_cast<uint64_t>(number_named(extra, "disk_bytes")),
                     .jobs = static_cast<uint64_t>(number_named(extra, "jobs")),
                     .share = number_named(extra, "share"),
                     .yield = {number_named(extra, "gain"), number_named(extra, "gain_seconds")}}};
}

std::string progress_table(std::vector<TargetProgress> targets, size_t max_lines) {
  if (max_lines < 2) return "";
  const size_t left_out = targets.size() < max_lines ? 0 : targets.size() - (max_lines - 2);
  size_t width = std::string_view("target").size();
  for (const TargetProgress& row : targets) width = std::max(width, row.target.size());
  if (left_out > 0) keep_most_telling(targets, max_lines - 2);
  constexpr std::string_view kRow = "{} {:<{}} {:>4} {:>11} {:>6} {:>6} {:>6} {:>11}";
  std::string table =
      fmt::format(kRow, ' ', "target", width, "bugs", "cases", "edges", "corpus", "share", "time");
  for (const TargetProgress& row : targets) {
    const char mark = row.search.jobs > 0 ? '>' : row.has_error ? '!' : ' ';
    table +=
        "\n" + fmt::format(kRow, mark, printable(row.target), width, row.findings, with_commas(row.cases),
                           with_commas(row.search.edges), with_commas(row.search.corpus),
                           fmt::format("{:.1f}%", 100 * row.search.share), duration_text(row.seconds));
  }
  return left_out == 0 ? table : fmt::format("{}\n  and {}", table, counted(left_out, "more target"));
}

}  // namespace warpfuzz
