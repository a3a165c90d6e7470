#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness/campaign/time_shares.hpp"
#include "reports/records/records.hpp"

/// This file says what a campaign adds to its run's record, which the live table, `status` and later
/// campaigns all read.
namespace warpfuzz {

/// `SearchState` holds what only the campaign knows of a target.
struct SearchState {
  uint64_t edges = 0;
  uint64_t corpus = 0;  ///< This counts the cases that are mutated.
  uint64_t disk_bytes = 0;
  uint64_t jobs = 0;  ///< This counts the jobs that work on the target now.
  double share = 0;   ///< This is the target's share of the time to come.
  Yield yield;
};

struct TargetProgress {
  std::string target;
  uint64_t cases = 0;
  double seconds = 0;  ///< This adds up the time of all jobs.
  uint64_t findings = 0;
  bool has_error = false;
  SearchState search;
};

void store(const SearchState& search, TargetRecord& record);
TargetProgress progress_of(const TargetRecord& record);

/// Returns a heading and a row for each target, in at most `max_lines`. If not all fit, those with a job, a
/// finding or a large share are shown.
std::string progress_table(std::vector<TargetProgress> targets, size_t max_lines = SIZE_MAX);

}  // namespace warpfuzz
