#pragma once

#include "harness/workers/shared_state.hpp"
#include "model/probe.hpp"

namespace warpfuzz {

/// What a forked child has learnt in a case, in memory that it shares with its worker.
struct ForkedCase {
  bool has_ended = false;  ///< Otherwise the child has died, and the rest is stale.
  bool has_lost_channel = false;
  CaseReport report;
  bool had_findings = false;
  bool device_failed = false;
  std::array<uint8_t, Coverage::kEdgeCount> edges;
  AppendBuffer<Coverage::kMaxComparisons * sizeof(Comparison)> comparisons;
  AppendBuffer<size_t{1} << 20> probe;
  AppendBuffer<size_t{1} << 20> kernels;  ///< Each line names one that it has launched.
};

}  // namespace warpfuzz
