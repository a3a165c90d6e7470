#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/corpus/cover.hpp"
#include "harness/workers/runner.hpp"

namespace warpfuzz {

enum class Verdict : uint8_t {
  Passes,
  Fails,
  Stale,
  Unknown,  ///< It could not be run to its end.
};

struct ShelvedCase {
  std::string path;
  std::string device;
  bool in_corpus = false;      ///< Or else it is offered to the corpus.
  bool is_regression = false;  ///< Its coverage does not decide whether it is kept.
  Verdict verdict = Verdict::Unknown;
  LineCoverage new_lines;  ///< What the cases before it had not reached.
  bool needed = false;     ///< For the coverage.
};

/// The saved cases of one target, and what running them shows. It changes no file. Calls throw a `Refusal` or
/// `Interrupted`.
class Shelf {
 public:
  Shelf(Session& session, const Property& target, std::vector<ShelvedCase> cases);

  /// Runs each case. Stale and skipped ones are named, and findings are published. The session must measure
  /// coverage.
  void judge(bool edges_only);
  /// Marks few, small and cheap passing cases that have the coverage of all. Regression tests are among them,
  /// and with `keep_corpus` so are all those in the corpus.
  void choose(bool keep_corpus);

  const std::vector<ShelvedCase>& cases() const { return cases_; }
  /// Of the cases that are needed.
  const LineCoverage& lines() const { return lines_; }

 private:
  void judge_case(Runner& runner, size_t position, bool edges_only);
  void publish(const ShelvedCase& shelved, const Outcome& outcome);
  void keep_lines();
  Runner make_runner();

  Session& session_;
  const Property& target_;
  std::vector<ShelvedCase> cases_;
  std::vector<CoverCandidate> candidates_;  ///< One for each case.
  LineCoverage lines_;
};

}  // namespace warpfuzz
