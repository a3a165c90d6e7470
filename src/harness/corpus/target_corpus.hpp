#pragma once

#include <string>
#include <vector>

#include "harness/corpus/cover.hpp"
#include "harness/replay/verdict.hpp"
#include "harness/workers/runner.hpp"

namespace warpfuzz {

struct CorpusCase {
  std::string path;
  std::string device;
  bool in_corpus = false;      ///< A case that is not in the corpus is being offered to it.
  bool is_regression = false;  ///< Its coverage does not decide whether it is kept.
  Verdict verdict = Verdict::NotRun;
  LineCoverage new_lines;  ///< These are the lines that no earlier case had reached.
  bool needed = false;     ///< The coverage needs this case.
  /// The case ran without findings until it ended or was rejected, so only its coverage can be of use.
  bool is_clean = false;
};

/// The saved cases of one target, and what running them shows. It changes no file. Calls throw a `Refusal` or
/// `Interrupted`.
class TargetCorpus {
 public:
  TargetCorpus(Session& session, const Property& target, std::vector<CorpusCase> cases);

  /// Runs each case. Stale and skipped ones are named, and findings are published. The session must measure
  /// coverage.
  void judge(bool edges_only);
  /// Marks few, small and cheap passing cases that have the coverage of all. Regression tests are among them,
  /// and with `keep_corpus` so are all those in the corpus.
  void choose(bool keep_corpus);

  const std::vector<CorpusCase>& cases() const { return cases_; }
  /// Returns the lines that the needed cases reach.
  const LineCoverage& lines() const { return lines_; }

 private:
  void judge_case(Runner& runner, size_t position, bool edges_only);
  void publish(const CorpusCase& entry, const Outcome& outcome);
  void keep_lines();
  Runner make_runner();

  Session& session_;
  const Property& target_;
  std::vector<CorpusCase> cases_;
  std::vector<CoverCandidate> candidates_;  ///< Each case has its candidate at the same position.
  LineCoverage lines_;
};

}  // namespace warpfuzz
