#include "harness/corpus/upkeep.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "harness/corpus/regressions.hpp"
#include "harness/corpus/target_corpus.hpp"
#include "harness/replay/verdict.hpp"
#include "harness/session/interrupt.hpp"
#include "harness/session/jobs.hpp"
#include "harness/session/targets.hpp"
#include "reports/output/coverage_text.hpp"
#include "reports/records/project_paths.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

struct Changes {
  uint64_t kept = 0;  ///< This counts the cases that the corpus has at the end, the added ones too.
  uint64_t bytes = 0;
  uint64_t added = 0;
  uint64_t removed = 0;

  void keep(const std::string& path) {
    ++kept;
    bytes += fs::file_size(path);
  }
};

std::vector<std::string> cases_in_source(const std::string& source) {
  if (!fs::exists(source)) throw Refusal(fmt::format("there is no file or folder {}", source));
  if (!fs::is_directory(source)) return {source};
  const fs::path corpus = fs::path(source) / "corpus";
  const bool is_out = fs::is_directory(corpus) || fs::is_directory(fs::path(source) / kRunRecords);
  return case_files_in(is_out ? corpus.string() : source);
}

class Upkeep {
 public:
  Upkeep(Session& session, const UpkeepSettings& settings, bool prunes)
      : session_(session), settings_(settings), prunes_(prunes), corpus_(session.settings().corpus_folder) {}

  void offer(const std::string& path) { add_file(short_path(path), false); }

  void take_stock(const std::string& folder) {
    for (const std::string& path : case_files_in(folder)) add_file(short_path(path), true);
  }

  /// Reads the corpus of each target that has been offered cases. The corpus's own cases come first, so that
  /// they win a tie.
  void take_stock_of_offered() {
    for (auto& [target, cases] : cases_by_target_) {
      take_stock(corpus_ / target);
      std::ranges::stable_partition(cases, &CorpusCase::in_corpus);
    }
  }

  void run() {
    share_work(cases_by_target_.size(), settings_.jobs, [this](const TakeWork& take) {
      for (size_t number = 0; take(number);) {
        auto& offered = *std::next(cases_by_target_.begin(), static_cast<ptrdiff_t>(number));
        session_.attempt(offered.first,
                         [&] { tend(target_named(offered.first), std::move(offered.second)); });
      }
    });
    if (was_interrupted()) session_.add_error(corpus_, "interrupted");
    session_.console().print(changes_text(total_, session_.lines()));
  }

 private:
  using CasesByTarget = std::map<std::string, std::vector<CorpusCase>>;

  void name_lost_test(const std::string& path) {
    if (has_regression_name(path))
      session_.add_problem(fmt::format("the regression test {} was not merged", path));
  }

  void add_file(const std::string& path, bool in_corpus) {
    try {
      add_case(path, load_case(path), in_corpus);
    } catch (const NewerFormat& refusal) {
      session_.add_error(path, refusal.what());
    } catch (const Refusal& refusal) {
      session_.console().warn(fmt::format("skipping {}", refusal.what()));
      if (!in_corpus) name_lost_test(path);
    }
  }

  void add_case(const std::string& path, const CaseFile& saved, bool in_corpus) {
    if (const std::string reason = why_unrunnable(saved); !reason.empty()) {
      session_.console().warn(fmt::format("{} is stale: {}", path, reason));
      if (!in_corpus) return name_lost_test(path);
      if (!settings_.stale) return;
      remove_case(path, total_);
      // It fails unless that was the last file of a target that has gone.
      rmdir((corpus_ / fs::path(saved.target).filename()).c_str());
      return;
    }
    // Elsewhere `check` would not replay it, so it must not take another's place.
    if (in_corpus && path_within(path, corpus_ / saved.target).empty())
      throw Refusal(fmt::format("{}: it belongs in the folder {} of the corpus", path, saved.target));
    const bool is_regression = has_regression_name(path) || (in_corpus && !saved.signature.empty());
    cases_by_target_[saved.target].push_back({path, own_device(saved), in_corpus, is_regression});
  }

  /// No file changes until every case of the target has been judged.
  void tend(const Property& target, std::vector<CorpusCase> cases) {
    TargetCorpus corpus(session_, target, std::move(cases));
    corpus.judge(settings_.edges_only);
    corpus.choose(!prunes_ || settings_.stale);
    Changes changes;
    for (const CorpusCase& entry : corpus.cases()) {
      if (!entry.in_corpus) {
        if (entry.verdict == Verdict::Stale) {
          name_lost_test(entry.path);
        } else if (entry.needed || entry.is_regression) {
          copy_in(entry, changes);
        }
      } else if (entry.verdict == Verdict::Stale ? settings_.stale : entry.is_clean && !entry.needed) {
        remove_case(entry.path, changes);
      } else {
        changes.keep(entry.path);
      }
    }
    session_.add_lines(target.name, corpus.lines());
    session_.console().print(fmt::format("{:<34} {}", target.name, changes_text(changes, corpus.lines())));
    const std::lock_guard lock(mutex_);
    for (const auto field : {&Changes::kept, &Changes::bytes, &Changes::added, &Changes::removed})
      total_.*field += changes.*field;
  }

  /// A file keeps its text, and its name unless another case has that.
  void copy_in(const CorpusCase& entry, Changes& changes) {
    const std::string text = read_file(entry.path);
    const fs::path folder = corpus_ / case_from_text(text, entry.path).target;
    fs::path name = fs::path(entry.path).filename().replace_extension(kCaseExtension);
    for (; fs::exists(folder / name); name = name.stem().concat("+").concat(kCaseExtension)) {
      if (read_file(folder / name) == text) return;
    }
    write_file_atomically(folder / name, text);
    changes.keep(folder / name);
    ++changes.added;
  }

  static void remove_case(const fs::path& path, Changes& changes) {
    std::error_code error;
    changes.removed += fs::remove(path, error) ? 1 : 0;
    if (error) throw Refusal(fmt::format("cannot remove {}: {}", path.string(), error.message()));
  }

  std::string changes_text(const Changes& changes, const LineCoverage& lines) const {
    return fmt::format("{} {}, now {} in {}{}", prunes_ ? "removed" : "added",
                       with_commas(prunes_ ? changes.removed : changes.added), counted(changes.kept, "case"),
                       counted(changes.bytes, "byte"),
                       lines.total() == 0 ? "" : ", reaching " + lines_tally(lines));
  }

  Session& session_;
  UpkeepSettings settings_;
  bool prunes_;
  fs::path corpus_;
  CasesByTarget cases_by_target_;
  std::mutex mutex_;
  Changes total_;
};

}  // namespace

void merge_corpus(Session& session, const std::vector<std::string>& sources, const UpkeepSettings& settings) {
  Upkeep upkeep(session, settings, false);
  for (const std::string& source : sources) {
    for (const std::string& path : cases_in_source(source)) upkeep.offer(path);
  }
  make_folder(session.settings().corpus_folder);
  upkeep.take_stock_of_offered();
  upkeep.run();
}

void prune_corpus(Session& session, const std::vector<std::string>& patterns,
                  const UpkeepSettings& settings) {
  const fs::path corpus = session.settings().corpus_folder;
  if (!fs::is_directory(corpus)) throw Refusal(fmt::format("there is no folder {}", corpus.string()));
  Upkeep upkeep(session, settings, true);
  if (patterns.empty()) upkeep.take_stock(corpus);
  for (const Property* target : patterns.empty() ? Targets{} : select_targets(patterns))
    upkeep.take_stock(corpus / target->name);
  upkeep.run();
}

}  // namespace warpfuzz
