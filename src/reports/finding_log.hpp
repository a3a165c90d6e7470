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

/// `Recurrence` says how often a finding came back when it was tried again.
struct Recurrence {
  uint32_t failures = 0;
  uint32_t attempts = 0;
};

/// `Dependence` says whether a failure needs its schedule, or its device model, as others were tried.
struct Dependence {
  bool matters = false;
  std::string detail;  ///< This says in plain words what was tried.
  /// These are the device's limits and attributes that decide, if any does alone.
  std::vector<std::string> limits;
};

/// A distinct finding, with what a reader needs to reproduce it. Empty fields are left out of every format.
struct ReportedFinding {
  Finding finding;
  std::string signature;
  std::string target;
  uint64_t occurrences = 1;
  std::vector<std::string> input;  ///< These lines describe the input in plain words.
  std::string device;
  std::optional<uint64_t> schedule;
  std::string case_path;
  std::string replay_command;  ///< The command is quoted for the shell.
  std::optional<Recurrence> flaky;
  std::optional<WrongCells> wrong_cells;
  std::vector<NamedInput> input_data;  ///< These are in the order in which `replay --input` takes them.
  std::optional<Dependence> on_schedule;
  std::optional<Dependence> on_device;
  std::string gpu;          ///< This names the card that had the finding, which then stands for `device`.
  std::string on_emulator;  ///< This holds what the emulator says of a GPU's case.
  std::string on_gpu;       ///< This holds what a GPU has since said of the emulator's case.
  /// This holds the paths of the cases that `minimize` has grouped under it.
  std::vector<std::string> cases;
  std::vector<std::string> related;  ///< This holds the signatures in those cases that go with it.
  std::vector<std::string>
      same_cause;  ///< These signatures are of the other findings that its fix would cure.
};

/// `FindingLog` holds the distinct findings of one command, in the order they came.
class FindingLog {
 public:
  using Key = std::pair<std::string, std::string>;  ///< `Key` is a target and a signature.

  explicit FindingLog(Suppressions suppressions = {}, Baseline baseline = {})
      : suppressions_(std::move(suppressions)), baseline_(std::move(baseline)) {}

  /// Returns the new entry, for the caller to complete; it stays valid. Returns null if the finding is
  /// accepted, or if the target has that bug already, in which case it is counted.
  ReportedFinding* add(const Finding& finding, const std::string& target = "");
  /// Says whether it is suppressed or known from the baseline. It counts nothing. A race is known too if it
  /// lacks the barrier of a known one, so ask about all the findings of a case before adding any.
  bool accepts(const Finding& finding, const std::string& target = "");
  /// Returns the entry that the finding was counted under, or null.
  ReportedFinding* entry_of(const Finding& finding, const std::string& target);
  /// Counts what a tolerance has let through; its name is the finding's label.
  void add_tolerated(const Finding& finding) {
    tolerated_[finding.label].insert(signature_of(finding, sources_));
  }

  const std::deque<ReportedFinding>& findings() const { return findings_; }
  /// Returns how many distinct findings were suppressed.
  size_t suppressed() const { return suppressed_.size(); }
  /// Returns how often each bug of the baseline has come up, if at all.
  const std::map<Key, uint64_t>& known() const { return known_; }
  /// Counts the bugs among those, since one missing barrier has many signatures.
  size_t known_bugs() const { return known_bugs_; }
  /// Returns the signatures that each tolerance has let through.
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
