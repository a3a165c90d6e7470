#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cases/case_file.hpp"
#include "harness/campaign/folder_watch.hpp"
#include "harness/session/session.hpp"
#include "warpfuzz/property.hpp"

namespace warpfuzz {

struct PoolSettings {
  bool resume = true;           ///< The pool also uses the cases that were under `--out` before the campaign.
  uint64_t disk_cap = 0;        ///< The target's cases under `--out` may take this many bytes.
  uint64_t unsaved_cap = 0;     ///< Cases that could not be saved may take this many bytes of memory.
  bool names_bad_files = true;  ///< Only one of a target's pools names the bad files.
  std::vector<std::string> examples;  ///< These case files were made of a program's `--inputs`.
};

using SeedId = size_t;

struct Seed {
  SeedId id = 0;
  std::string path;
  CaseFile saved;
  bool untried = false;
  bool is_regression_test = false;  ///< It is one, and this is its own device model.
};

enum class SeedWorth : uint8_t {
  Untried,
  Kept,      ///< It added coverage, so every worker gets it.
  Spare,     ///< It added none.
  Unusable,  ///< It is damaged, stale or gone, or kills its worker.
};

struct PoolSize {
  uint64_t cases = 0;  ///< This counts the cases that are kept.
  uint64_t edges = 0;
  uint64_t disk_bytes = 0;
};

/// `SeedPool` holds the corpus and coverage of one target on one device model. Cases stay on disk, and are
/// read when a worker is to run them. It never changes or removes a file. Any thread may call it.
class SeedPool {
 public:
  SeedPool(Session& session, const Property& target, std::string device, const PoolSettings& settings);

  /// Takes in the files that are new since the last look, such as those of other campaigns. If the folder of
  /// its cases has vanished, it forgets their coverage, so that they are found and saved again.
  void look_for_files();
  /// It rises each time that happens. A worker of an earlier generation should be replaced.
  uint64_t generation();

  /// They come before all other files.
  bool has_untried_regression_tests();
  void note_failed_test(const std::string& path);
  /// Returns the regression tests that have not run as they were saved, or not at all.
  std::vector<std::string> failed_tests();

  /// Returns a file that has not been run, for the caller to `settle`. Files that cannot be used are named.
  std::optional<Seed> take_untried();
  void settle(SeedId id, SeedWorth worth);

  /// Returns all the kept cases, for a new worker, and sets `cursor` for `news`.
  std::vector<SeedId> kept(size_t& cursor);
  /// Returns the cases that have been kept since `cursor` was set, and that a running worker should have too.
  /// Another job's finds of mere hit counts wait for its next turn: they are many and costly, and running
  /// them all would cost each job more with every job.
  std::vector<SeedId> news(size_t& cursor);
  /// Returns nothing if it is no longer kept.
  std::optional<Seed> load_kept(SeedId id);
  bool has_news(size_t cursor);

  /// Gives the pool a worker's coverage and the worker the pool's. Returns what was new to the pool.
  Novelty exchange_coverage(SeenCoverage& workers, uint64_t generation);
  /// Keeps a case that added coverage, and saves it if there is room. Returns nothing if there is none in
  /// memory either.
  std::optional<SeedId> add(const CaseFile& found, bool has_findings, const Novelty& novelty);

  PoolSize size();

 private:
  struct Entry {
    std::string path;
    std::string unsaved;  ///< This is the case's text, if it has no file.
    SeedWorth worth = SeedWorth::Untried;
    bool is_news = true;
  };

  std::optional<Seed> read_untried(SeedId id, const std::string& path);
  bool has_lost_its_files() const;
  void start_afresh();
  void set_worth(SeedId id, SeedWorth worth);
  bool has_room(uint64_t bytes, const Novelty& novelty);
  std::string save(const CaseFile& found, FolderWatch& watch);

  Session& session_;
  const Property& target_;
  std::string device_;
  PoolSettings settings_;

  std::mutex mutex_;
  FolderWatch given_;
  FolderWatch passing_;
  FolderWatch failing_;  ///< Cases whose findings let them run to the end are worth breeding from too.
  bool has_looked_ = false;
  bool has_named_cap_ = false;
  std::deque<Entry> entries_;
  size_t next_untried_ = 0;
  size_t regression_tests_ = 0;  ///< They are the first entries.
  std::vector<std::string> failed_tests_;
  uint64_t generation_ = 0;
  /// This holds some kept cases under `--out` that were there at the last look.
  std::vector<std::string> on_disk_;
  // Both only grow, so some of their cases may since have become unusable.
  std::vector<SeedId> kept_;
  std::vector<SeedId> news_;
  uint64_t unsaved_bytes_ = 0;
  PoolSize size_;
  SeenCoverage seen_{};
};

/// Campaigns keep cases in these folders under `--out`, with a subfolder for each target.
inline constexpr std::string_view kPassingCases = "corpus";
inline constexpr std::string_view kFailingCases = "failing-corpus";

}  // namespace warpfuzz
