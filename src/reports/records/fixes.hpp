#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "reports/records/reader.hpp"

namespace warpfuzz {

/// How closely a run looks at a case.
struct Scrutiny {
  bool on_gpu = false;
  CheckSet checks;
  bool report_same_value_stores = false;
};

/// Whether a run that looks as `now` does would have shown a finding that was made with `then`. If not, a
/// pass says nothing of that finding.
bool could_show(FindingKind kind, const Scrutiny& then, const Scrutiny& now);

/// Stands for `then` where only a case file is at hand, which does not say how its finding was made.
Scrutiny presumed_scrutiny(FindingKind kind, const Scrutiny& now);

/// What came of running a saved case to its end, or a whole program under `run`.
struct Retrial {
  std::string target;
  std::string case_path;
  std::string saved_signature;  ///< Of the finding that the case was saved for, if any.
  std::string program_command;  ///< Under `run`, in place of those three.
  std::string device;
  bool device_is_its_own = true;  ///< The user did not pin another model than the case names.
  std::string gpu;                ///< The card, unless it was the emulator.
  CheckSet checks;
  std::vector<Finding> findings;
  LineCoverage::Kernels kernels;  ///< It has those that were launched.
  uint32_t runs = 1;              ///< How often it was run with no other findings.
};

/// The command that made a retrial, and the `CaseReference::id` of its case.
struct RetrialContext {
  std::string case_id;
  std::string working_folder;
  std::vector<std::string> replay_options;
};

/// Whether the retrial was of this finding, ran its kernel, would have shown it, and did not.
bool shows_fixed(const Retrial& retrial, const RetrialContext& context, const StoredFinding& sight,
                 SourceLines& sources);

/// Such as "confirmed on NVIDIA H100, as illegal-address". Empty unless a GPU ran a case of the emulator's
/// finding.
std::string gpu_verdict(const Retrial& retrial, const RetrialContext& context, const StoredFinding& sight);

}  // namespace warpfuzz
