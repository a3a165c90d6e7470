#include "cases/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <utility>
#include "cases/floats.hpp"
#include "cases/sampling.hpp"
#include "model/draw_counts.hpp"
#include "model/wrong_cells.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace {

constexpr std::string_view kScheduleLabel = "schedule";
constexpr std::string_view kLargeLabel = "large MiB";

void require_range(bool valid, std::string_view label) {
  if (!valid) throw Refusal(fmt::format("the property draws '{}' from an empty range", label));
}

}  // namespace

CaseRecorder::CaseRecorder(const Script& script, Trace& trace, RecorderSettings settings)
    : reader_(script.choices),
      trace_(trace),
      settings_(std::move(settings)),
      literals_(script.choices, *this, reader_, trace) {
  if (script.seed != 0) rng_.emplace(script.seed);
  trace.choices.clear();
  trace.notes.clear();
  trace.wrong_cells.clear();
  trace.digest = {};
  trace.digested_bytes = 0;
}

std::optional<Wide> CaseRecorder::scripted_whole(Choice& choice) {
  require_range(choice.min <= choice.max, choice.label);
  const Choice* answer = reader_.take(choice.label);
  if (answer == nullptr) return std::nullopt;
  if (answer->is_whole()) return answer->value;
  const std::optional<int64_t> extent = literals_.extent(*answer);
  if (!extent || choice.type != ChoiceType::Integer) return std::nullopt;
  choice.type = ChoiceType::Extent;
  choice.text = answer->text;
  return *extent;
}

size_t CaseRecorder::draw_named(std::string_view label, std::span<const std::string_view> names) {
  Choice choice = {
      .type = ChoiceType::Alternative, .label = std::string(label), .max = Wide{names.size()} - 1};
  decide(choice, [&](Rng& rng) { return rng.below(names.size()); });
  const auto index = static_cast<size_t>(choice.value);
  choice.text = names[index];
  record(choice);
  return index;
}

double CaseRecorder::draw_real(std::string_view label, const FloatOptions& options, bool single_precision) {
  require_range(options.min_magnitude <= options.max_magnitude, label);
  const FloatDomain domain(options, single_precision);
  const Choice* answer = reader_.take(label);
  double value = 0;
  if (answer != nullptr && answer->type != ChoiceType::Bytes) {
    value = answer->is_whole() ? static_cast<double>(answer->value) : answer->real();
  } else if (rng_) {
    value = domain.sample(*rng_);
  }
  Choice choice = {.type = ChoiceType::Real, .label = std::string(label)};
  choice.set_real(domain.admit(value));
  record(choice);
  return choice.real();
}

std::string CaseRecorder::draw_bytes(std::string_view label, size_t min_size, size_t max_size,
                                     const std::function<std::string(Rng&)>& fresh) {
  require_range(min_size <= max_size, label);
  if (min_size > Trace::kMaxChoiceBytes) end(CaseStatus::Skipped);
  Choice choice = {.type = ChoiceType::Bytes, .label = std::string(label), .min = min_size, .max = max_size};
  const Choice* answer = reader_.take(label);
  if (answer != nullptr && answer->type == ChoiceType::Bytes) {
    choice.text = answer->text;
  } else if (rng_ && fresh) {
    choice.text = fresh(*rng_);
  } else if (rng_) {
    choice.text.resize(
        static_cast<size_t>(sample_integer(*rng_, min_size, std::min(max_size, min_size + 256))));
    for (char& byte : choice.text) byte = static_cast<char>(rng_->next());
  }
  choice.text.resize(std::clamp(choice.text.size(), min_size, max_size));
  record(choice);
  return choice.text;
}

uint64_t CaseRecorder::draw_schedule() {
  const auto fresh = [](Rng& rng) { return rng.chance(0.25) ? 0 : rng.below(UINT32_MAX); };
  return static_cast<uint64_t>(
      draw_whole({.type = ChoiceType::Seed, .label = std::string(kScheduleLabel), .max = UINT32_MAX}, fresh));
}

/// The recorded value is its own upper bound, so that mutation never makes an ordinary case large. An
/// ordinary case records nothing, so it does not go stale when its property starts to call `large_bytes`.
uint64_t CaseRecorder::draw_large_bytes() {
  if (large_bytes_) return *large_bytes_;
  constexpr int kMebibyteBits = 20;
  Choice choice = {.type = ChoiceType::Integer, .label = std::string(kLargeLabel), .max = UINT32_MAX};
  decide(choice, [&](Rng&) { return settings_.large_bytes >> kMebibyteBits; });
  choice.max = choice.value;
  if (choice.value != 0) record(choice);
  if (choice.value != 0 && settings_.on_large) settings_.on_large();
  return large_bytes_.emplace(static_cast<uint64_t>(choice.value) << kMebibyteBits);
}

void CaseRecorder::record(Choice& choice) {
  choice.depth = static_cast<uint32_t>(spans_.size());
  encoded_.clear();
  encode_choice(choice, encoded_);
  if (spans_.size() > Trace::kMaxDepth || !trace_.choices.append(encoded_)) end(CaseStatus::Skipped);
  if (choice.type == ChoiceType::Span) return;
  if (counting()) count_choice(choice);
  const auto bits = static_cast<uint64_t>(choice.value);
  choice.type == ChoiceType::Bytes ? digest(choice.text.data(), choice.text.size())
                                   : digest(&bits, sizeof bits);
}

/// Counts a draw for the statistics. Seeds are left out. A collection is counted by its size, and an
/// alternative without a name is counted by the function that drew it.
void CaseRecorder::count_choice(const Choice& choice) {
  if (choice.type == ChoiceType::Integer) count(choice.label, whole_class(choice.value));
  if (choice.type == ChoiceType::Real) count(choice.label, real_class(choice.real()));
  if (choice.type == ChoiceType::Bytes) count(choice.label + " (size)", whole_class(choice.text.size()));
  if (choice.type == ChoiceType::Alternative && !choice.text.empty()) count(choice.label, choice.text);
  if (choice.type == ChoiceType::Boolean && choice.label != "more")
    count(choice.label, to_text(choice.value != 0));
}

void CaseRecorder::count(std::string_view label, std::string_view value_class) {
  settings_.counts->add((spans_.empty() ? "" : spans_.back().path) + std::string(label), value_class);
}

void CaseRecorder::enter_span(std::string_view label, bool quiet, std::optional<size_t> index) {
  Choice span = {.type = ChoiceType::Span, .label = std::string(label)};
  record(span);
  reader_.enter_span(label);
  literals_.enter_span(quiet);
  OpenSpan open = {quiet || !describing()};
  if (!open.quiet) {
    const std::string outer = spans_.empty() ? "" : spans_.back().prefix;
    open.prefix =
        index ? fmt::format("{}{}[{}]: ", outer, label, *index) : fmt::format("{}{}: ", outer, label);
  }
  if (counting()) open.path = fmt::format("{}{} / ", spans_.empty() ? "" : spans_.back().path, label);
  spans_.push_back(std::move(open));
}

void CaseRecorder::leave_span() {
  spans_.pop_back();
  reader_.leave_span();
  literals_.leave_span();
}

void CaseRecorder::note(std::string_view text) {
  if (describing())
    trace_.notes.append(fmt::format("{}{}\n", spans_.empty() ? "" : spans_.back().prefix, text));
}

void CaseRecorder::note_wrong_cells(std::string_view label, const WrongCells& cells) {
  if (settings_.describe) trace_.wrong_cells.append(encode_wrong_cells(label, cells));
}

void CaseRecorder::digest(const void* data, size_t size) {
  Digest& digest = trace_.digest;
  trace_.digested_bytes += size;
  digest = {hash_bytes(digest.hash, static_cast<const char*>(data), size), digest.parts + 1};
  const std::optional<Digest>& expected = settings_.expected;
  if (expected && expected->parts == digest.parts && expected->hash != digest.hash) end(CaseStatus::Stale);
}

void CaseRecorder::report(Finding finding) {
  if (finding.kind == FindingKind::WrongResult) {
    const std::span<const std::byte> element = std::exchange(wrong_element_, {});
    if (!element.empty() && settings_.trace_element) settings_.trace_element(element, finding);
  }
  if (!settings_.checks.has(finding.kind) || status_ != CaseStatus::Ran) return;
  if (finding.kind == FindingKind::WrongResult && read_unset_output_) return;
  read_unset_output_ = read_unset_output_ || finding.kind == FindingKind::UninitializedRead;
  settings_.on_finding(std::move(finding));
}

void CaseRecorder::end(CaseStatus status) {
  if (status_ == CaseStatus::Ran) status_ = status;
  throw CaseEnded{};
}

Site site_at(std::string role, Place place) {
  return {.role = std::move(role),
          .stack = {{.file = place.file, .line = static_cast<uint32_t>(place.line)}}};
}

uint64_t schedule_of(const Choices& choices) {
  return !choices.empty() && choices[0].label == kScheduleLabel ? static_cast<uint64_t>(choices[0].value) : 0;
}

bool is_large(const Choices& choices) {
  return std::ranges::find(choices, kLargeLabel, &Choice::label) != choices.end();
}

}  // namespace warpfuzz
