#pragma once

#include <string>
#include <vector>

#include "cases/choice.hpp"
#include "harness/workers/worker.hpp"

namespace warpfuzz {

/// The arguments of `--input`, read, and what to tell the user of how a case took them.
class InputFiles {
 public:
  /// Each argument is a path or a number, after `LABEL=` if it is for that draw. Throws a `Refusal` with the
  /// file and line of a mistake.
  explicit InputFiles(const std::vector<std::string>& arguments);

  /// Returns the files as choices of the type `Input`.
  const Choices& choices() const { return choices_; }

  /// Says why the case did not run on all the files. The result is empty if it did.
  std::string complaint(const Outcome& outcome) const;
  /// Returns a line for each draw that was given data or could have been.
  std::vector<std::string> uses(const Outcome& outcome) const;
  /// Returns a warning for whatever was not used as given, and for a failing case one for whatever is over
  /// the property's own limits.
  std::vector<std::string> warnings(const Outcome& outcome) const;

 private:
  std::string misfit_complaint(const FitEvent& misfit, const Outcome& outcome) const;
  std::string name_of(const FitEvent& event) const;

  std::vector<std::string> names_;
  Choices choices_;
};

}  // namespace warpfuzz
