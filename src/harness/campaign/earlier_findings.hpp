#pragma once

#include <mutex>
#include <set>
#include <string>

#include "harness/campaign/folder_watch.hpp"
#include "harness/replay/replay.hpp"

namespace warpfuzz {

/// `EarlierFindings` holds the failing cases of one target that other runs have left under `--out`, or are
/// leaving now. Replaying them makes a bug that is still there a finding of this run, without shrinking or
/// saving it again.
class EarlierFindings {
 public:
  /// Without `resume`, it passes over those that are there already.
  EarlierFindings(Session& session, const Property& target, bool resume);

  /// Replays those that are new, unless the session has met their findings. The first call also shrinks the
  /// cases that a killed run had no time for. While one thread is at it, others wait, since they would find
  /// the same bugs. Throws a `Refusal` or `Interrupted`.
  void catch_up(Runner& runner);

 private:
  std::vector<LoadedCase> load_new(FolderWatch& watch);
  bool has_met(const LoadedCase& loaded);
  void finish_shrinking(Runner& runner, const LoadedCase& original);

  Session& session_;
  const Property& target_;
  bool resume_;
  std::mutex mutex_;
  bool has_looked_ = false;
  FolderWatch findings_;
  std::set<std::string> shrunk_;  ///< These are the signatures that have a shrunk case.
};

}  // namespace warpfuzz
