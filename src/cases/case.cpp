#include "warpfuzz/case.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cases/recorder.hpp"
#include "cases/sampling.hpp"
#include "model/draw_counts.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace {

Choice whole(ChoiceType type, std::string_view label, Wide min, Wide max) {
  return {.type = type, .label = std::string(label), .min = min, .max = max};
}

}  // namespace

int64_t Case::draw_signed(std::string_view label, int64_t min, int64_t max, Sampler sampler,
                          const void* self) {
  const auto fresh = [&](Rng& rng) {
    return sampler != nullptr ? sampler(self, rng) : sample_integer(rng, min, max);
  };
  const auto value =
      static_cast<int64_t>(recorder_.draw_whole(whole(ChoiceType::Integer, label, min, max), fresh));
  note(label, " = ", value);
  return value;
}

uint64_t Case::draw_unsigned(std::string_view label, uint64_t min, uint64_t max) {
  const auto fresh = [&](Rng& rng) { return sample_integer(rng, min, max); };
  const auto value =
      static_cast<uint64_t>(recorder_.draw_whole(whole(ChoiceType::Integer, label, min, max), fresh));
  note(label, " = ", value);
  return value;
}

bool Case::boolean(std::string_view label, double probability) {
  const Choice choice = whole(ChoiceType::Boolean, label, probability >= 1 ? 1 : 0, probability <= 0 ? 0 : 1);
  const bool value = recorder_.draw_whole(choice, [&](Rng& rng) { return rng.chance(probability); }) != 0;
  note(label, " = ", value);
  return value;
}

double Case::draw_real(std::string_view label, const FloatOptions& options, bool single_precision) {
  const double value = recorder_.draw_real(label, options, single_precision);
  single_precision ? note(label, " = ", static_cast<float>(value)) : note(label, " = ", value);
  return value;
}

std::vector<uint8_t> Case::bytes(std::string_view label, size_t min_size, size_t max_size) {
  const std::string drawn = recorder_.draw_bytes(label, min_size, max_size);
  std::vector<uint8_t> values(drawn.begin(), drawn.end());
  if (describing()) {
    std::string text;
    for (const uint8_t value : values) text += fmt::format("{}{:02x}", text.empty() ? "" : " ", value);
    note(label, " = bytes [", text, "]");
  }
  return values;
}

uint64_t Case::seed(std::string_view label) {
  const auto fresh = [](Rng& rng) { return rng.below(UINT32_MAX); };
  const auto value =
      static_cast<uint64_t>(recorder_.draw_whole(whole(ChoiceType::Seed, label, 0, UINT32_MAX), fresh));
  note(label, " = ", value);
  return value;
}

uint64_t Case::large_bytes() { return recorder_.draw_large_bytes(); }

size_t Case::draw_index(std::string_view label, size_t count) {
  const Choice choice = whole(ChoiceType::Alternative, label, 0, Wide{count} - 1);
  return static_cast<size_t>(recorder_.draw_whole(choice, [&](Rng& rng) { return rng.below(count); }));
}

size_t Case::index(std::string_view label, size_t count) {
  const size_t value = draw_index(label, count);
  note(label, " = ", value);
  classify(label, value);
  return value;
}

size_t Case::alternative(std::string_view label, std::initializer_list<std::string_view> names) {
  const size_t value = recorder_.draw_named(label, {names.begin(), names.size()});
  note(label, " = ", names.begin()[value]);
  return value;
}

void Case::reject() { recorder_.end(CaseStatus::Rejected); }

bool Case::describing() const { return recorder_.describing(); }

void Case::add_note(const std::string& text) { recorder_.note(text); }

bool Case::counting() const { return recorder_.counting(); }

void Case::count_whole(std::string_view label, uint64_t bits, bool is_signed) {
  recorder_.count(label, whole_class(is_signed ? Wide{static_cast<int64_t>(bits)} : Wide{bits}));
}

void Case::count_real(std::string_view label, double value) { recorder_.count(label, real_class(value)); }

void Case::count_text(std::string_view label, const std::string& text) { recorder_.count(label, text); }

void Case::digest(const void* data, size_t size) { recorder_.digest(data, size); }

void Case::fail(std::string_view label, std::string_view message, std::string_view expected,
                std::string_view actual, Place place) {
  recorder_.report({.kind = FindingKind::WrongResult,
                    .message = std::string(message),
                    .sites = {site_at("compared", place)},
                    .label = std::string(label),
                    .expected = std::string(expected),
                    .actual = std::string(actual)});
}

std::string_view Case::device() const { return recorder_.settings().device; }

Span::Span(Case& c, std::string_view label, Voice voice) : case_(c) {
  c.recorder().enter_span(label, voice == Voice::Quiet);
}

Span::~Span() { case_.recorder().leave_span(); }

Collection::Collection(Case& c, std::string_view label, size_t min_size, size_t max_size, double mean_extra)
    : case_(c),
      label_(label),
      min_size_(min_size),
      max_size_(max_size),
      probability_(mean_extra / (1 + mean_extra)) {
  if (min_size > max_size)
    throw Refusal(fmt::format("the collection '{}' has a minimum above its maximum", label));
}

Collection::~Collection() { end_element(); }

void Collection::end_element() {
  if (in_element_) case_.recorder().leave_span();
  in_element_ = false;
}

bool Collection::more() {
  end_element();
  CaseRecorder& recorder = case_.recorder();
  const std::optional<bool> wanted = recorder.literals().wants_element(size_ == 0);
  recorder.enter_span(label_, false, size_++);
  in_element_ = true;
  // "more" is recorded even where the size limits force its answer. An element then has the same choices at
  // whatever position an edit puts it.
  Choice choice = whole(ChoiceType::Boolean, "more", size_ <= min_size_ ? 1 : 0, size_ <= max_size_ ? 1 : 0);
  if (wanted) choice.min = choice.max = *wanted ? choice.max : choice.min;
  if (recorder.draw_whole(choice, [&](Rng& rng) { return rng.chance(probability_); }) != 0) return true;
  end_element();
  if (recorder.counting()) recorder.count(fmt::format("{} (count)", label_), whole_class(size_ - 1));
  return false;
}

}  // namespace warpfuzz
