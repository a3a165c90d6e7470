#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cases/literals/supply.hpp"
#include "cases/script.hpp"
#include "cases/trace.hpp"
#include "model/finding.hpp"
#include "warpfuzz/case.hpp"

namespace warpfuzz {

using detail::CaseRecorder;

class DrawCounts;
struct WrongCells;

enum class CaseStatus : uint8_t {
  Ran,       ///< The case ran, with or without findings.
  Rejected,  ///< A precondition ended it.
  Skipped,   ///< It needed too much memory, time or choices, or was cut short.
  Stale,     ///< Its choices no longer make the input they once made.
};

/// It is thrown to end a case. It is no `std::exception`, so that a property's own handlers let it through.
struct CaseEnded {};

struct RecorderSettings {
  std::string_view device;
  bool describe = false;
  CheckSet checks;
  /// A saved case's digest. The case ends as stale if its own differs once it has as many parts.
  std::optional<Digest> expected;
  std::function<void(Finding)> on_finding;
  uint64_t large_bytes = 0;      ///< What a fresh case gets from `Case::large_bytes`.
  bool affords_huge = true;      ///< Otherwise no size is huge, whatever the script says.
  DrawCounts* counts = nullptr;  ///< Set if the case is one of the sample that statistics are taken from.
  uint64_t memory_cap = uint64_t{2} << 30;  ///< Literal data that would need more is not expanded.
  std::function<void()> on_large;           ///< It is called when `Case::large_bytes` gives more than zero.
  /// Adds to a `wrong-result` what is known of its first wrong element.
  std::function<void(std::span<const std::byte>, Finding&)> trace_element;
};

/// The engine behind `Case`: answers draws from a script, and writes what was drawn to a trace.
class detail::CaseRecorder {
 public:
  /// Clears `trace`. Both it and `script` must outlive the recorder.
  CaseRecorder(const Script& script, Trace& trace, RecorderSettings settings);

  /// Draws the whole number that `choice` describes. That is the script's answer if it has one, or else
  /// `fresh(Rng&)` if it has a seed, or else the simplest value.
  template <typename Fresh>
  Wide draw_whole(Choice choice, const Fresh& fresh) {
    decide(choice, fresh);
    record(choice);
    return choice.value;
  }
  size_t draw_named(std::string_view label, std::span<const std::string_view> names);
  double draw_real(std::string_view label, const FloatOptions& options, bool single_precision);
  /// Fresh bytes are random, unless `fresh` makes them.
  std::string draw_bytes(std::string_view label, size_t min_size, size_t max_size,
                         const std::function<std::string(Rng&)>& fresh = {});
  /// Draws the seed of the schedule, which is the first draw of every case.
  uint64_t draw_schedule();
  uint64_t draw_large_bytes();
  /// Whether the case has drawn a huge size.
  bool is_huge() const { return is_huge_; }
  bool affords_huge() const { return settings_.affords_huge; }
  void note_huge() { is_huge_ = true; }
  LiteralSupply& literals() { return literals_; }
  /// Adds a choice that has been decided to the trace.
  void record(Choice& choice);

  /// Opens a span. `index` is the number that it gets in the description of the input.
  void enter_span(std::string_view label, bool quiet, std::optional<size_t> index = std::nullopt);
  void leave_span();

  bool describing() const { return settings_.describe && (spans_.empty() || !spans_.back().quiet); }
  void note(std::string_view text);
  void note_wrong_cells(std::string_view label, const WrongCells& cells);
  /// The next `wrong-result` is about these bytes.
  void note_wrong_element(std::span<const std::byte> element) { wrong_element_ = element; }
  void digest(const void* data, size_t size);

  bool counting() const { return settings_.counts != nullptr; }
  /// Counts a value for the statistics, under the labels of the open spans and then `label`. Call it only
  /// while `counting()`.
  void count(std::string_view label, std::string_view value_class);

  const RecorderSettings& settings() const { return settings_; }
  /// Passes a finding on, unless its kind is turned off or it follows from reading an unwritten output.
  void report(Finding finding);

  /// Throws `CaseEnded`. The status holds even if the property swallows that.
  [[noreturn]] void end(CaseStatus status);
  CaseStatus status() const { return status_; }

 private:
  struct OpenSpan {
    bool quiet;
    std::string prefix;  ///< It starts each note within the span.
    std::string path;    ///< It starts the label of each count within the span.
  };

  template <typename Fresh>
  void decide(Choice& choice, const Fresh& fresh) {
    const std::optional<Wide> answer = scripted_whole(choice);
    const Wide value = answer ? *answer : rng_ ? static_cast<Wide>(fresh(*rng_)) : 0;
    choice.value = std::clamp(value, choice.min, choice.max);
  }
  std::optional<Wide> scripted_whole(Choice& choice);
  void count_choice(const Choice& choice);

  ScriptReader reader_;
  std::optional<Rng> rng_;
  Trace& trace_;
  RecorderSettings settings_;
  LiteralSupply literals_;
  std::vector<OpenSpan> spans_;
  std::string encoded_;
  std::optional<uint64_t> large_bytes_;
  CaseStatus status_ = CaseStatus::Ran;
  std::span<const std::byte> wrong_element_;
  bool read_unset_output_ = false;
  bool is_huge_ = false;
};

Site site_at(std::string role, Place place);

/// Returns the schedule's seed from recorded choices.
uint64_t schedule_of(const Choices& choices);
/// Whether the choices are those of a case for which `Case::large_bytes` was not zero.
bool is_large(const Choices& choices);

}  // namespace warpfuzz
