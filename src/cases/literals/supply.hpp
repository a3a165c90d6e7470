#pragma once

#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cases/choice.hpp"
#include "cases/literals/input_log.hpp"
#include "warpfuzz/case.hpp"

namespace warpfuzz {

using detail::CaseRecorder;

class ScriptReader;
struct Trace;

/// Answers one case's generators with its script's literal data. That is of two sorts. A `Literal` choice
/// belongs to the draw of its label, and the generator makes it fit, so that any edit leaves a valid case. An
/// `Input` choice is a user's file that has no draw yet: it must fit as it is, and is recorded as a
/// `Literal`. A draw within a quiet span is a part of some other generator, and neither takes data nor is
/// recorded.
class LiteralSupply {
 public:
  struct Shape {
    std::string label;
    int64_t rows;
    int64_t cols;
  };

  LiteralSupply(const Choices& script, CaseRecorder& recorder, ScriptReader& reader, Trace& trace);

  bool any() const { return any_; }
  bool has_files() const { return !files_.empty(); }
  /// Whether a generator that is called now may be given data.
  bool is_open() const { return any_ && (spans_.empty() || !spans_.back().quiet); }

  /// A matrix of either kind, or else one number. Null if there is none; if that is because the files have
  /// run out, it is a misfit unless `optional`.
  const Literal* take(std::string_view label, Literal::Kind kind, bool optional = false);
  /// Gives a literal the case's lifetime.
  const Literal* keep(Literal data) { return &kept_.emplace_back(std::move(data)); }

  // About what was taken last.
  bool is_from_file() const { return last_file_.has_value(); }
  /// Whether it is a misfit to round the file's values.
  bool must_be_exact() const { return is_from_file() && files_[*last_file_].choice->min != 0; }
  void remark(FitEvent::Type type, std::string text, uint64_t room = 0);
  /// Ends the case.
  [[noreturn]] void misfit(FitEvent::Type type, std::string text, uint64_t room = 0);
  /// Ends the case before it allocates `count` things of `size` bytes, if they are over the memory cap.
  void require_room(uint64_t count, uint64_t size, std::string_view what);

  /// The value of a choice of the type `Extent`.
  std::optional<int64_t> extent(const Choice& choice) const;
  /// The same for the choice that would answer the next draw of this label.
  std::optional<int64_t> next_extent(std::string_view label) const;

  /// Keeps the shape that the values drawn next are likely to have.
  void expect_shape(Shape shape) { shapes_.push_back(std::move(shape)); }
  std::optional<Shape> take_shape(std::string_view label, size_t count);

  /// Whether a collection needs another element for the files' sake, if they have a say.
  std::optional<bool> wants_element(bool is_first) const;
  void enter_span(bool quiet);
  void leave_span();

  /// `data` may be without its content if it is `too_large`.
  void record_input(std::string_view label, const Literal& data, bool too_large);

 private:
  struct File {
    const Choice* choice;
    std::string label;  ///< Of the draws that it is for, once that is known.
    size_t parts;       ///< Its numbers, or one.
    size_t taken = 0;
  };
  struct OpenSpan {
    bool quiet;
    size_t takes_before;
  };

  std::optional<size_t> file_for(std::string_view label, Literal::Kind kind) const;
  Choice take_from_file(Literal::Kind kind);

  const Choices& script_;
  CaseRecorder& recorder_;
  ScriptReader& reader_;
  Trace& trace_;
  bool any_ = false;
  std::vector<File> files_;
  std::optional<size_t> last_file_;
  std::string last_label_;
  size_t takes_ = 0;  ///< From files.
  bool last_span_took_ = false;
  std::vector<OpenSpan> spans_;
  std::vector<Shape> shapes_;
  std::list<Literal> kept_;
};

}  // namespace warpfuzz
