#include "cases/literals/supply.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cases/literals/held_literal.hpp"
#include "cases/recorder.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using Kind = Literal::Kind;
using Event = FitEvent::Type;

bool is_numbers(const Choice& choice) { return literal_of(choice).kind == Kind::Numbers; }

std::string_view wanted_text(Kind kind) {
  if (kind == Kind::Numbers) return "a number, in decimal or hexadecimal";
  return kind == Kind::Sparse ? "a sparse matrix (.mtx or .hicsr)" : "a matrix or vector (.npy or .mtx)";
}

}  // namespace

LiteralSupply::LiteralSupply(const Choices& script, CaseRecorder& recorder, ScriptReader& reader,
                             Trace& trace)
    : script_(script), recorder_(recorder), reader_(reader), trace_(trace) {
  for (const Choice& choice : script) {
    any_ = any_ || choice.has_literal();
    if (choice.type == ChoiceType::Input)
      files_.push_back({&choice, choice.label, is_numbers(choice) ? literal_of(choice).numbers.size() : 1});
  }
  trace.input_data.clear();
  trace.fit_events.clear();
}

const Literal* LiteralSupply::take(std::string_view label, Kind kind, bool optional) {
  if (!is_open()) return nullptr;
  last_label_ = label;
  last_file_.reset();
  if (const Choice* answer = reader_.take_literal(label)) {
    if (is_numbers(*answer) != (kind == Kind::Numbers)) return nullptr;
    if (is_numbers(*answer) && literal_of(*answer).numbers.size() != 1) return nullptr;
    Choice choice = *answer;
    recorder_.record(choice);
    return &literal_of(*answer);
  }
  if (!has_files()) return nullptr;
  last_file_ = file_for(label, kind);
  if (!last_file_ && !optional) misfit(Event::Missing, std::string(wanted_text(kind)));
  if (!last_file_) remark(Event::Generated, "");
  if (!last_file_) return nullptr;
  Choice choice = take_from_file(kind);
  recorder_.record(choice);
  return kind == Kind::Numbers ? keep(literal_of(choice)) : &literal_of(choice);
}

/// Chooses the file for a draw. A label keeps the file that it first took, and a lone file of numbers serves
/// every label in turn.
std::optional<size_t> LiteralSupply::file_for(std::string_view label, Kind kind) const {
  const auto first = [&](const auto& suits) -> std::optional<size_t> {
    for (size_t i = 0; i < files_.size(); ++i) {
      if (files_[i].taken < files_[i].parts && suits(files_[i])) return i;
    }
    return std::nullopt;
  };
  const auto has_label = [&](const File& file) { return file.label == label; };
  const auto has_numbers = [](const File& file) { return is_numbers(*file.choice); };
  if (const auto named = first(has_label)) return named;
  if (kind == Kind::Numbers && std::ranges::count_if(files_, has_numbers) == 1) {
    if (const auto shared = first(has_numbers)) return shared;
  }
  return first([](const File& file) { return file.label.empty(); });
}

Choice LiteralSupply::take_from_file(Kind kind) {
  File& file = files_[*last_file_];
  const Literal& data = literal_of(*file.choice);
  if (is_numbers(*file.choice) != (kind == Kind::Numbers)) {
    misfit(Event::WrongKind,
           fmt::format("it holds {}, and the property wants {}", summary_of(data), wanted_text(kind)));
  }
  remark(Event::Taken, "");
  file.label = last_label_;
  Choice choice = {.type = ChoiceType::Literal,
                   .label = last_label_,
                   .value = file.choice->value,
                   .literal = file.choice->literal};
  if (kind == Kind::Numbers)
    set_literal(choice, {.kind = kind, .element = data.element, .numbers = {data.numbers[file.taken]}});
  ++file.taken;
  ++takes_;
  return choice;
}

void LiteralSupply::remark(Event type, std::string text, uint64_t room) {
  if (!has_files()) return;
  const auto input = static_cast<uint32_t>(last_file_.value_or(files_.size()));
  trace_.fit_events.append(encode_fit_event({type, input, room, last_label_, std::move(text)}));
}

void LiteralSupply::misfit(Event type, std::string text, uint64_t room) {
  remark(type, std::move(text), room);
  recorder_.end(type == Event::TooLarge ? CaseStatus::Skipped : CaseStatus::Rejected);
}

void LiteralSupply::require_room(uint64_t count, uint64_t size, std::string_view what) {
  const uint64_t cap = recorder_.settings().memory_cap;
  if (count <= cap / size) return;
  misfit(Event::TooLarge, fmt::format("{} {} do not fit the --memory-cap of {} MiB", with_commas(count), what,
                                      with_commas(cap >> 20)));
}

std::optional<int64_t> LiteralSupply::extent(const Choice& choice) const {
  return choice.type == ChoiceType::Extent ? resolve_extent(choice.text, script_) : std::nullopt;
}

std::optional<int64_t> LiteralSupply::next_extent(std::string_view label) const {
  const Choice* answer = reader_.peek(label);
  return answer != nullptr ? extent(*answer) : std::nullopt;
}

/// Takes the latest expected shape with `count` elements, preferring one that has this label.
std::optional<LiteralSupply::Shape> LiteralSupply::take_shape(std::string_view label, size_t count) {
  auto best = shapes_.end();
  for (auto shape = shapes_.begin(); shape != shapes_.end(); ++shape) {
    if (static_cast<size_t>(shape->rows * shape->cols) != count) continue;
    if (best == shapes_.end() || shape->label == label || best->label != label) best = shape;
  }
  if (best == shapes_.end()) return std::nullopt;
  Shape shape = std::move(*best);
  shapes_.erase(best);
  return shape;
}

std::optional<bool> LiteralSupply::wants_element(bool is_first) const {
  if (!has_files() || !is_open()) return std::nullopt;
  const auto has_more = [](const File& file) { return file.taken < file.parts; };
  const bool any_left = std::ranges::any_of(files_, has_more);
  if (is_first) return any_left ? std::optional(true) : std::nullopt;
  if (!last_span_took_) return std::nullopt;
  return last_file_ && is_numbers(*files_[*last_file_].choice) ? has_more(files_[*last_file_]) : any_left;
}

void LiteralSupply::enter_span(bool quiet) {
  if (any_) spans_.push_back({quiet || !is_open(), takes_});
}

void LiteralSupply::leave_span() {
  if (!any_) return;
  last_span_took_ = takes_ > spans_.back().takes_before;
  spans_.pop_back();
}

void LiteralSupply::record_input(std::string_view label, const Literal& data, bool too_large) {
  // Half of the buffer is kept free, so that later inputs can at least be named.
  const bool is_full = trace_.input_data.view().size() > Trace::kInputDataBytes / 2;
  if (too_large || is_full || !trace_.input_data.append(encode_named_input(label, data, false)))
    trace_.input_data.append(encode_named_input(label, data, true));
}

}  // namespace warpfuzz
