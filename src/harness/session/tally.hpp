#pragma once

#include <cstdint>
#include <string>

#include "cases/recorder.hpp"
#include "model/sampling.hpp"
#include "reports/records/records.hpp"

namespace warpfuzz {

/// `Tally` holds the work that has been done on a target.
struct Tally {
  /// This counts all the cases that were run, but not those tried while shrinking.
  uint64_t cases = 0;
  uint64_t rejected = 0;
  uint64_t skipped = 0;
  uint64_t stale = 0;
  // The fresh cases are counted apart too, since a fuzzer mutates only those that ran to their end.
  uint64_t fresh = 0;
  uint64_t fresh_rejected = 0;
  uint64_t fresh_skipped = 0;
  uint64_t launches = 0;
  Sampling sampling;
  uint64_t recycled_workers = 0;
  double seconds = 0;
  // A GPU spent these times on the saved cases that were replayed.
  double kernel_seconds = 0;
  double copy_seconds = 0;

  void count(CaseStatus status, bool is_fresh, uint64_t times = 1);
  Tally& operator+=(const Tally& other);
  /// Counts the cases that ran to their end.
  uint64_t completed() const { return cases - rejected - skipped - stale; }
  /// Says why a search that found nothing in these cases is still no pass. It is empty if the search is one.
  std::string why_no_pass() const;
  /// Gives text such as "1,200 cases (3 rejected), 2,400 launches".
  std::string text() const;
  /// Returns the counts that `kTallyNames` lists.
  NamedCounts counts() const;
};

}  // namespace warpfuzz
