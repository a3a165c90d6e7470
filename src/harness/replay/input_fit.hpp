#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cases/script.hpp"
#include "harness/workers/worker.hpp"

namespace warpfuzz {

/// A property knows nothing of files: it draws sizes, widths and types first, and asks for data later. This
/// looks for earlier draws under which its generators take the files as they are. A run that they do not fit
/// ends at that generator, so it costs little.
class InputFit {
 public:
  using Run = std::function<Outcome(const Script&)>;

  /// `files` are choices of the type `Input`.
  InputFit(Choices files, Run run) : files_(std::move(files)), run_(std::move(run)) {}

  /// Returns the outcome of the run that the files fit, or else of the one that came furthest. Draws that the
  /// files leave open come from `seed`. With no seed they are the simplest that change no value, if there are
  /// any. Begin with no seed: random sizes may fit by chance, and later runs keep the sizes of the first.
  Outcome run(uint64_t seed);

 private:
  using Candidates = std::vector<Choices>;

  Outcome attempt(Choices draws);
  bool improve(Outcome& best, const Candidates& candidates);
  Candidates candidates_for(const Outcome& outcome);
  bool relax(const FitEvent& misfit);

  Choices files_;
  Run run_;
  /// This holds the draws that follow the files' shapes, within their spans, once a run has fitted.
  Choices sizes_;
  uint64_t seed_ = 0;
  bool exact_ = false;
  size_t attempts_ = 0;
};

/// Returns null if the files fitted as far as the case went.
const FitEvent* misfit_of(const Outcome& outcome);

}  // namespace warpfuzz
