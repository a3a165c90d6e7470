#pragma once

#include <cstddef>
#include <string>

namespace warpfuzz {

/// Of each command, this many of the latest runs are kept however old they are.
inline constexpr size_t kKeptRuns = 100;
/// Pruning reads every record, so it waits until this many runs can go.
inline constexpr size_t kLeastRunsToPrune = 20;

/// Removes the records of the other runs that have been silent for a day, their findings where later runs
/// have recorded the same, and the copies that nothing names any more. No bug, fix or case file is lost. It
/// does nothing to a folder that it cannot read or that a later warpfuzz writes to.
void prune_records(const std::string& out_folder);

}  // namespace warpfuzz
