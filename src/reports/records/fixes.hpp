#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "reports/records/reader.hpp"

namespace warpfuzz {

/// `CheckConfiguration` says how closely a run looks at a case.
struct CheckConfiguration {
  bool on_gpu = false;
  CheckSet checks;
  bool report_same_value_stores = false;
  int gpus = 1;
};

/// Says whether a run that looks as `now` does would have shown a finding that was made with `then`. If not,
/// a pass says nothing of that finding.
bool could_show(FindingKind kind, const CheckConfiguration& then, const CheckConfiguration& now);

/// Stands for `then` where only a case file is at hand, which does not say how its finding was made.
CheckConfiguration presumed_configuration(FindingKind kind, const CheckConfiguration& now);

/// `Retrial` is what came of running a saved case to its end, or a whole program under `run`.
struct Retrial {
  std::string target;
  std::string case_path;
  std::string saved_signature;  ///< This is the signature that the case was saved for, if any.
  /// Under `run`, this takes the place of the target, the case and its signature.
  std::string program_command;
  std::string device;
  bool device_is_its_own = true;  ///< The user did not pin another model than the case names.
  std::string gpu;                ///< This names the card, and is empty for the emulator.
  CheckSet checks;
  std::vector<Finding> findings;
  LineCoverage::Kernels kernels;  ///< It has those that were launched.
  uint32_t runs = 1;              ///< This says how often it was run with no other findings.
};

/// `RetrialContext` holds the command that made a retrial, and the `CaseReference::id` of its case.
struct RetrialContext {
  std::string case_id;
  std::string working_folder;
  std::vector<std::string> replay_options;
};

/// Says whether the retrial was of this finding, ran its kernel, would have shown it, and did not.
bool shows_fixed(const Retrial& retrial, const RetrialContext& context, const StoredFinding& stored,
                 SourceLines& sources);

/// Gives text such as "confirmed on NVIDIA H100, as illegal-address". The result is empty unless a GPU ran a
/// case of the emulator's finding.
std::string gpu_verdict(const Retrial& retrial, const RetrialContext& context, const StoredFinding& stored);

}  // namespace warpfuzz
