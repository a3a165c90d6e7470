#pragma once

#include <string>
#include <vector>

#include "cli/common_options.hpp"
#include "harness/session/session.hpp"
#include "harness/session/targets.hpp"
#include "reports/output/json_fields.hpp"

namespace warpfuzz {

/// `CaseOptions` holds the options of the commands that run a property's cases.
struct CaseOptions {
  CommonOptions common;
  double timeout_seconds = 20;
  double shrink_seconds = 30;
  std::vector<std::string> patterns;
  std::string corpus_folder;
  bool no_corpus = false;

  void declare(OptionList& options);
  /// Declares those options, the targets and the corpus.
  void declare_for_corpus(OptionList& options);
  /// Declares shrinking and a GPU's sizes too, for commands that search for failures.
  void declare_for_search(OptionList& options);
  /// Declares the options with `--target` as the patterns, for commands that take case files and artefacts.
  void declare_for_saved_cases(OptionList& options);

  /// Adds `--shrink-time`. `shown_default` is for the help.
  void declare_shrink_time(OptionList& options, std::string_view shown_default);

  /// Returns the targets that the patterns select and that support the pinned device model. It names the
  /// others.
  Targets targets() const;
  /// Also makes Ctrl-C end the session cleanly.
  Session start_session(const std::string& program, uint64_t jobs) const;
  /// Prints the summary, writes `--json` with any `extra` fields and `lists`, and returns the exit status.
  int finish_session(Session& session, std::string_view command, const JsonFields& extra = {},
                     const JsonLists& lists = {}) const;
};

}  // namespace warpfuzz
