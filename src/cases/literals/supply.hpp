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

/// Hands a script's literal data to the generators of one case. The data comes in two sorts of choice. A
/// `Literal` belongs to the draw of its label, and the generator makes it fit, so that any edit leaves a
/// valid case. An `Input` is a user's file that has no draw yet. It must fit as it is, and the trace records
/// it as a `Literal`. A file that does not fit is called a misfit, and ends the case. A draw within a quiet
/// span is part of some other generator, so it takes no data and is not recorded.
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

  /// Returns the data for a draw: a matrix, which may be sparse or dense, or one number. It returns null if
  /// there is none. If the user's files have run out, that is a misfit unless `optional` is set.
  const Literal* take(std::string_view label, Literal::Kind kind, bool optional = false);
  /// Keeps `data` alive until the case ends.
  const Literal* keep(Literal data) { return &kept_.emplace_back(std::move(data)); }

  // The next four functions concern the data that `take` returned last.
  bool is_from_file() const { return last_file_.has_value(); }
  /// Whether the file's values must be taken without rounding.
  bool must_be_exact() const { return is_from_file() && files_[*last_file_].choice->min != 0; }
  void remark(FitEvent::Type type, std::string text, uint64_t room = 0);
  /// Records why the data does not fit, and ends the case.
  [[noreturn]] void misfit(FitEvent::Type type, std::string text, uint64_t room = 0);
  /// Ends the case before it allocates `count` things of `size` bytes, if they are over the memory cap.
  void require_room(uint64_t count, uint64_t size, std::string_view what);

  /// Returns the size that a choice of the type `Extent` stands for.
  std::optional<int64_t> extent(const Choice& choice) const;
  /// Returns the same for the choice that would answer the next draw of this label.
  std::optional<int64_t> next_extent(std::string_view label) const;

  /// Notes a matrix shape that has been drawn, since the values that are drawn next probably fill it.
  void expect_shape(Shape shape) { shapes_.push_back(std::move(shape)); }
  std::optional<Shape> take_shape(std::string_view label, size_t count);

  /// Says whether a collection needs another element to use up the user's files. It returns nothing if the
  /// files do not decide that.
  std::optional<bool> wants_element(bool is_first) const;
  void enter_span(bool quiet);
  void leave_span();

  /// Records an input for reports. If it is `too_large`, `data` need only have its kind and shape.
  void record_input(std::string_view label, const Literal& data, bool too_large);

 private:
  struct File {
    const Choice* choice;
    std::string label;  ///< The label of the draws that it serves, once that is known.
    size_t parts;       ///< How many draws it can serve: one for a matrix, or one for each number.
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
  size_t takes_ = 0;  ///< How often data has been taken from a file.
  bool last_span_took_ = false;
  std::vector<OpenSpan> spans_;
  std::vector<Shape> shapes_;
  std::list<Literal> kept_;
};

}  // namespace warpfuzz
