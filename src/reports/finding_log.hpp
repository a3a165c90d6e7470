#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "common/finding.hpp"
#include "common/wrong_cells.hpp"
#include "formats/literals.hpp"
#include "reports/baseline.hpp"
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
};

/// The distinct findings of one command, in the order they came.
class FindingLog {
 public:
  using Key = std::pair<std::string, std::string>;  ///< A target and a signature.

  explicit FindingLog(Suppressions suppressions = {}, Baseline baseline = {})
      : suppressions_(std::move(suppressions)), baseline_(std::move(baseline)) {}

  /// The new entry, for the caller to complete; it stays valid. Null if the finding is suppressed or in
  /// the baseline, or if the target has one with this signature already, in which case it is counted.
  ReportedFinding* add(const Finding& finding, const std::string& target = "");

  const std::deque<ReportedFinding>& findings() const { return findings_; }
  /// How many distinct findings were suppressed.
  size_t suppressed() const { return suppressed_.size(); }
  /// How often each bug of the baseline has come up, if at all.
  const std::map<Key, uint64_t>& known() const { return known_; }
  bool has_met(const Key& key) const {
    return positions_.contains(key) || suppressed_.contains(key) || known_.contains(key);
  }
  const Suppressions& suppressions() const { return suppressions_; }
  SourceLines& sources() { return sources_; }

 private:
  Suppressions suppressions_;
  Baseline baseline_;
  SourceLines sources_;
  std::deque<ReportedFinding> findings_;
  std::map<Key, size_t> positions_;
  std::set<Key> suppressed_;
  std::map<Key, uint64_t> known_;
};

}  // namespace warpfuzz
