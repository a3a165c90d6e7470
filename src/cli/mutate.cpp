#include "harness/mutation/mutate.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <filesystem>
#include <memory>

#include "cli/case_options.hpp"
#include "cli/command.hpp"
#include "cli/python_files.hpp"
#include "cli/values.hpp"
#include "harness/mutation/uncompiled_kernels.hpp"
#include "harness/session/interrupt.hpp"
#include "reports/output/mutants.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

struct MutateOptions : CaseOptions {
  MutationSettings mutation;
  double least_percent = 0;
};

double parse_percent(std::string_view text) {
  if (text.ends_with('%')) text.remove_suffix(1);
  double percent = -1;
  if (std::from_chars(text.begin(), text.end(), percent).ptr != text.end() || std::isnan(percent) ||
      percent < 0 || percent > 100)
    throw Refusal(fmt::format("'{}' is no percentage from 0 to 100", text));
  return percent;
}

/// Kernels that no target launches have no mutants, so their lines must count in some other way.
uint64_t unreached_lines(const LineCoverage& coverage, const LineSelection& selection) {
  uint64_t count = 0;
  for (const auto& [file, lines] : coverage.files()) {
    for (const auto& [line, reached] : lines) count += !reached && selection.holds(file, line) ? 1 : 0;
  }
  return count;
}

/// Names the device code that a diff changes and that has no PTX, and says whether there is any.
bool report_uncompiled_kernels(Session& session, const LineSelection& selection) {
  if (!selection.may_be_empty()) return false;
  const std::vector<UncompiledKernel> kernels =
      uncompiled_kernels(selection, session.lines(), python_files_taken());
  for (const UncompiledKernel& kernel : kernels) {
    const std::string place = fmt::format("{}:{}", printable(short_path(kernel.file)), kernel.line);
    if (kernel.is_string) {
      session.add_problem(
          fmt::format("the diff changes CUDA C++ in a string at {}, whose lines the compiler numbers anew; "
                      "leave out --diff",
                      place));
    } else {
      session.console().print(
          fmt::format("the diff changes device code at {}, which no target launches", place));
    }
  }
  return !kernels.empty();
}

/// Only a diff may rightly hold no kernel's line.
void require_mutants(Session& session, const LineSelection& selection, bool has_mutants) {
  const LineCoverage lines = session.lines();
  if (was_interrupted() || std::ranges::any_of(session.results(), [](const TargetResult& result) {
        return !result.error.empty();
      }))
    return;
  if (session.total().cases == 0) {
    session.add_problem("no case was run, so nothing was checked");
  } else if (lines.total() == 0) {
    session.add_problem("no kernel has a line of yours to mutate; compile with nvcc's -lineinfo");
  } else if (const std::string file = selection.unknown_file(lines); !file.empty()) {
    session.add_problem(fmt::format("--lines names {}, in which no kernel has a line", file));
  } else if (!has_mutants && !selection.may_be_empty() && unreached_lines(lines, selection) == 0) {
    session.add_problem("no launched kernel has anything to mutate on those lines");
  }
}

int mutate(MutateOptions& options, const std::string& program) {
  if (options.common.gpu.is_chosen()) throw Refusal("mutants run on the emulator; leave out --backend gpu");
  const Targets targets = options.targets();
  const std::string elements_path = std::filesystem::path(options.common.out_folder) / "mutation.json";
  require_writable(elements_path);
  options.mutation.jobs = options.common.job_count();
  Session session = options.start_session(program, options.mutation.jobs);
  session.console().print(fmt::format("mutating the kernels of {}, with {} each and --seed {}",
                                      counted(targets.size(), "target"),
                                      counted(options.mutation.cases, "case"), session.settings().seed));
  const std::vector<MutantResult> results = mutate_targets(session, targets, options.mutation);
  require_mutants(session, options.mutation.lines, !results.empty());
  const bool has_uncompiled = report_uncompiled_kernels(session, options.mutation.lines);
  session.records().set_mutants(results);
  write_file_atomically(elements_path, mutants_to_elements_json(results));
  if (const std::string text = mutants_to_text(results, session.log().sources()); !text.empty())
    session.console().print(text);

  const MutationScore score(results);
  std::vector<JsonFields> listed;
  std::ranges::transform(results, std::back_inserter(listed), mutant_fields);
  const int status = options.finish_session(session, "mutate",
                                            {{"score", score.percent()},
                                             {"mutants", score.reached()},
                                             {"killed", score.killed},
                                             {"survived", score.survived},
                                             {"unreached", score.unreached},
                                             {"invalid", score.invalid}},
                                            {{"results", std::move(listed)}});
  if (status != kExitClean) return status;
  if (results.empty() && !has_uncompiled && unreached_lines(session.lines(), options.mutation.lines) == 0) {
    session.console().print("the diff changes nothing that could be mutated in a kernel");
    return kExitClean;
  }
  const bool is_low = score.percent() < options.least_percent;
  session.console().print(
      fmt::format("{}{}; {} survived, {} not reached{}", mutation_score_text(score),
                  is_low ? fmt::format(", which is below {:g}%", options.least_percent) : "",
                  with_commas(score.survived), with_commas(score.unreached),
                  score.invalid == 0 ? "" : fmt::format(", {} invalid", with_commas(score.invalid))));
  return is_low ? kExitFindings : kExitClean;
}

}  // namespace

Action declare_mutate(OptionList& options) {
  const auto chosen = std::make_shared<MutateOptions>();
  options.value(
      "--cases", "N", "Random cases for each target (default: 500)",
      [chosen](const std::string& text) { chosen->mutation.cases = parse_count(text, 0, 1'000'000); });
  options.value("--lines", "FILE[:FIRST-LAST]", "Mutate only these lines; may be repeated",
                [chosen](const std::string& text) { chosen->mutation.lines.add_range(text); });
  options.value("--diff", "FILE",
                "Mutate only the lines that this unified diff adds; - is the standard input",
                [chosen](const std::string& path) {
                  chosen->mutation.lines.add_diff(read_file(path == "-" ? "/dev/stdin" : path));
                });
  options.value("--fail-below", "PERCENT", "Exit with 1 if fewer of the reached mutants are killed",
                [chosen](const std::string& text) { chosen->least_percent = parse_percent(text); });
  chosen->common.declare_jobs(options);
  chosen->declare_for_corpus(options);
  return [chosen](const std::string& program) { return mutate(*chosen, program); };
}

}  // namespace warpfuzz
