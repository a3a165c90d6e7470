#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "formats/literals.hpp"
#include "model/finding.hpp"
#include "model/wrong_cells.hpp"
#include "reports/baseline.hpp"
#include "reports/signature.hpp"
#include "reports/source_lines.hpp"
#include "reports/suppressions.hpp"

namespace warpfuzz {

/// How often a finding came back when it was tried again.
struct Recurrence {
  uint32_t failures = 0;
  uint32_t attempts = 0;
};

/// Whether a failure needs its schedule, or its device model, as others were tried.
struct Dependence {
  bool matters = false;
  std::string detail;               ///< What was tried, in plain words.
  std::vector<std::string> limits;  ///< The device's limits and attributes that decide, if any does alone.
};

/// A distinct finding, with what a reader needs to reproduce it. Empty fields are left out of every format.
struct ReportedFinding {
  Finding finding;
  std::string signature;
  std::string target;
  uint64_t occurrences = 1;
  std::vector<std::string> input;  ///< In plain words, a line each.
  std::string device;
  std::optional<uint64_t> schedule;
  std::string case_path;
  std::string replay_command;  ///< Quoted for the shell.
  std::optional<Recurrence> flaky;
  std::optional<WrongCells> wrong_cells;
  std::vector<NamedInput> input_data;  ///< In the order in which `replay --input` takes them.
  std::optional<Dependence> on_schedule;
  std::optional<Dependence> on_device;
  std::string gpu;                   ///< The card that it was found on, which then stands for `device`.
  std::string on_emulator;           ///< What the emulator says of a GPU's case.
  std::string on_gpu;                ///< What a GPU has since said of the emulator's case.
  std::vector<std::string> cases;    ///< The paths of the cases that `minimize` has grouped under it.
  std::vector<std::string> related;  ///< The signatures in those cases that go with it.
  std::vector<std::string>
      same_cause;  ///< These signatures are of the other findings that its fix would cure.
};

/// The distinct findings of one command, in the order they came.
class FindingLog {
 public:
  using Key = std::pair<std::string, std::string>;  ///< A target and a signature.

  explicit FindingLog(Suppressions suppressions = {}, Baseline baseline = {})
      : suppressions_(std::move(suppressions)), baseline_(std::move(baseline)) {}

  /// The new entry, for the caller to complete; it stays valid. Null if the finding is accepted, or if the
  /// target has that bug already, in which case it is counted.
  ReportedFinding* add(const Finding& finding, const std::string& target = "");
  /// Whether it is suppressed or known from the baseline. It counts nothing. A race is known too if it lacks
  /// the barrier of a known one, so ask about all the findings of a case before adding any.
  bool accepts(const Finding& finding, const std::string& target = "");
  /// The entry that the finding was counted under, or null.
  ReportedFinding* entry_of(const Finding& finding, const std::string& target);
  /// Counts what a tolerance has let through; its name is the finding's label.
  void add_tolerated(const Finding& finding) {
    tolerated_[finding.label].insert(signature_of(finding, sources_));
  }

  const std::deque<ReportedFinding>& findings() const { return findings_; }
  /// How many distinct findings were suppressed.
  size_t suppressed() const { return suppressed_.size(); }
  /// How often each bug of the baseline has come up, if at all.
  const std::map<Key, uint64_t>& known() const { return known_; }
  /// How many bugs those are, since one missing barrier has many signatures.
  size_t known_bugs() const { return known_bugs_; }
  /// The signatures that each tolerance has let through.
  const std::map<std::string, std::set<std::string>>& tolerated() const { return tolerated_; }
  bool has_met(const Key& key) const {
    return positions_.contains(key) || suppressed_.contains(key) || known_.contains(key);
  }
  SourceLines& sources() { return sources_; }

 private:
  using Findings = std::map<Key, Finding>;

  static Findings::const_iterator cause_among(const Findings& causes, const std::string& target,
                                              const Finding& finding);
  bool is_known(const Key& key, const Finding& finding);
  void count_known(const Key& key, const Finding& finding);

  Suppressions suppressions_;
  Baseline baseline_;
  SourceLines sources_;
  std::deque<ReportedFinding> findings_;
  std::map<Key, size_t> positions_;
  std::set<Key> suppressed_;
  std::map<Key, uint64_t> known_;
  Findings causes_;  ///< These are the logged findings that may explain later ones.
  Findings known_races_;
  Findings known_causes_;
  size_t known_bugs_ = 0;
  std::map<std::string, std::set<std::string>> tolerated_;
};

}  // namespace warpfuzz
