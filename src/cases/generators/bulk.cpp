#include "warpfuzz/bulk.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>

#include "cases/floats.hpp"
#include "cases/generators/given_values.hpp"
#include "cases/generators/halves.hpp"
#include "cases/generators/outliers.hpp"
#include "cases/recorder.hpp"
#include "cases/sampling.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

// Patterns that draw more come later, so that an earlier pattern is always a simpler case.
enum class FloatPattern : uint8_t {
  Zeros,
  Ones,
  Ramp,
  Constant,
  Whole,
  Unit,
  Sparse,
  Cancelling,
  AllScales,
  Special,
  OneScale
};
constexpr std::array<std::string_view, 11> kFloatPatterns = {"zeros",
                                                             "ones",
                                                             "ramp",
                                                             "constant",
                                                             "small whole numbers",
                                                             "uniform",
                                                             "sparse",
                                                             "cancelling pairs",
                                                             "all scales",
                                                             "special values",
                                                             "one scale"};

enum class IntegerPattern : uint8_t {
  Zeros,
  Ones,
  Ramp,
  Constant,
  Uniform,
  Edges,
  FewValues,
  Ascending,
  Descending
};
constexpr std::array<std::string_view, 9> kIntegerPatterns = {
    "zeros",     "ones",      "ramp", "constant", "uniform", "edge values", "few distinct values",
    "ascending", "descending"};

/// What a description needs to know of bulk data, besides the values.
struct Recipe {
  std::string_view pattern;
  std::set<size_t> overridden;
};

template <typename DrawAt>
void draw_overrides(Case& c, size_t count, Recipe& recipe, const DrawAt& draw_at) {
  if (count == 0) return;
  const auto last = static_cast<int64_t>(count - 1);
  const auto sample = [&](Rng& rng) {
    return rng.chance(0.5) ? rng.between(0, last) : rng.chance(0.5) ? 0 : last;
  };
  for (Collection overrides(c, "override", 0, 16, 1); overrides.more();) {
    const auto index = static_cast<size_t>(c.integer("index", 0, last, sample));
    draw_at(index);
    recipe.overridden.insert(index);
  }
}

template <typename T>
std::string describe_values(std::string_view label, const std::vector<T>& values, const Recipe& recipe) {
  constexpr size_t kListed = 8;
  std::vector<std::string> parts(std::min(values.size(), kListed));
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = to_text(values[i]);
  if (values.size() <= kListed) return fmt::format("{} = [{}]", label, join(parts, ", "));
  parts.resize(3);
  std::string text =
      fmt::format("{} = [{}, ...]: {} values, {}", label, join(parts, ", "), values.size(), recipe.pattern);
  const auto element = [&](size_t index) { return fmt::format("[{}] = {}", index, to_text(values[index])); };
  std::set<size_t> shown = {0, 1, 2};
  parts.clear();
  for (const size_t index : recipe.overridden) parts.push_back(element(index));
  if (!parts.empty()) text += ", but " + join(parts, ", ");
  shown.insert(recipe.overridden.begin(), recipe.overridden.end());
  parts.clear();
  for (const size_t index : unlike_those_shown(values, shown)) parts.push_back(element(index));
  return parts.empty() ? text : text + "; among them " + join(parts, ", ");
}

template <typename T>
constexpr Literal::Element kElementOf = std::is_integral_v<T>      ? Literal::Element::Integer
                                        : std::is_same_v<T, float> ? Literal::Element::Float
                                                                   : Literal::Element::Double;

/// `draw(Recipe&)` makes the values, unless they are `given`. Either way they pass through `round`.
template <typename T, typename Draw, typename Round = std::identity>
std::vector<T> draw_bulk(Case& c, std::string_view label, GivenArray& array, const GivenArray::Values& given,
                         const Draw& draw, const Round& round = {}) {
  Recipe recipe = {"as given"};
  std::vector<T> values;
  if (given) {
    values = std::vector<T>(given->begin(), given->end());
  } else {
    const Span span(c, label, Span::Voice::Quiet);
    values = draw(recipe);
  }
  std::ranges::transform(values, values.begin(), round);
  c.digest(values.data(), values.size() * sizeof(T));
  if (!c.describing()) return values;
  c.note(describe_values(label, values, recipe));
  array.record(kElementOf<T>, [&](size_t i) { return values[i]; });
  return values;
}

class FloatStream {
 public:
  FloatStream(Case& c, const FloatOptions& options, bool single_precision)
      : domain_(options, single_precision),
        pattern_(static_cast<FloatPattern>(c.recorder().draw_named("pattern", kFloatPatterns))) {
    if (pattern_ == FloatPattern::Constant)
      last_ = c.recorder().draw_real("value", options, single_precision);
    if (pattern_ > FloatPattern::Constant) rng_ = Rng(c.seed("seed"));
    if (pattern_ == FloatPattern::OneScale)
      scale_ = c.integer("exponent", domain_.min_exponent(), domain_.max_exponent());
  }

  std::string_view name() const { return kFloatPatterns.at(static_cast<size_t>(pattern_)); }
  double next() { return last_ = domain_.admit(propose(index_++)); }

 private:
  double propose(size_t index) {
    switch (pattern_) {
      case FloatPattern::Zeros: return 0;
      case FloatPattern::Ones: return 1;
      case FloatPattern::Ramp: return static_cast<double>(index + 1);
      case FloatPattern::Constant: return last_;
      case FloatPattern::Whole: return static_cast<double>(rng_.between(-8, 8));
      case FloatPattern::Unit: return signed_unit(rng_);
      case FloatPattern::Sparse: return rng_.chance(0.1) ? signed_unit(rng_) : 0;
      case FloatPattern::Cancelling: return index % 2 == 1 ? -last_ : signed_unit(rng_) * 0x1p20;
      case FloatPattern::AllScales: return domain_.any_scale(rng_);
      case FloatPattern::Special: return domain_.special(rng_);
      case FloatPattern::OneScale: break;
    }
    return std::ldexp(signed_unit(rng_), scale_);
  }

  FloatDomain domain_;
  FloatPattern pattern_;
  Rng rng_{0};
  double last_ = 0;
  int scale_ = 0;
  size_t index_ = 0;
};

Wide draw_element(Case& c, Wide min, Wide max) {
  return c.recorder().draw_whole({.label = "value", .min = min, .max = max},
                                 [&](Rng& rng) { return sample_integer(rng, min, max); });
}

std::vector<Wide> draw_wide_integers(Case& c, size_t count, Wide min, Wide max, Recipe& recipe) {
  const size_t chosen = c.recorder().draw_named("pattern", kIntegerPatterns);
  const auto pattern = static_cast<IntegerPattern>(chosen);
  recipe.pattern = kIntegerPatterns.at(chosen);
  const Wide constant = pattern == IntegerPattern::Constant ? draw_element(c, min, max) : Wide{chosen};
  const uint64_t seed = pattern > IntegerPattern::Constant ? c.seed("seed") : 0;
  Rng rng(seed);
  const auto element = [&](size_t index) {
    if (pattern == IntegerPattern::Ramp) return min + (simplest_in(min, max) - min + index) % (max - min + 1);
    if (pattern <= IntegerPattern::Constant) return std::clamp(constant, min, max);
    if (pattern == IntegerPattern::Edges) return sample_integer(rng, min, max);
    Rng few(seed + 1 + rng.below(3));
    return sample_uniform(pattern == IntegerPattern::FewValues ? few : rng, min, max);
  };
  std::vector<Wide> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = element(i);
  if (pattern >= IntegerPattern::Ascending) std::ranges::sort(values);
  if (pattern == IntegerPattern::Descending) std::ranges::reverse(values);
  draw_overrides(c, count, recipe, [&](size_t index) { values[index] = draw_element(c, min, max); });
  return values;
}

template <typename T, typename Round = std::identity>
std::vector<T> draw_rounded(Case& c, std::string_view label, size_t count, const FloatOptions& options,
                            const Round& round = {}) {
  GivenArray array(c, label, count);
  const GivenArray::Values given = array.given_floats(options, std::is_same_v<T, float>);
  return draw_bulk<T>(
      c, label, array, given,
      [&](Recipe& recipe) {
        FloatStream stream(c, options, std::is_same_v<T, float>);
        recipe.pattern = stream.name();
        std::vector<T> values(count);
        for (T& value : values) value = static_cast<T>(stream.next());
        draw_overrides(c, count, recipe, [&](size_t index) { values[index] = c.real<T>("value", options); });
        return values;
      },
      round);
}

}  // namespace

template <typename T>
std::vector<T> detail::draw_reals(Case& c, std::string_view label, size_t count,
                                  const FloatOptions& options) {
  return draw_rounded<T>(c, label, count, options);
}

std::vector<uint16_t> detail::draw_halves(Case& c, std::string_view label, size_t count,
                                          const FloatOptions& options, HalfFormat format) {
  const std::vector<float> values = draw_rounded<float>(
      c, label, count, narrowed(options, format), [&](float value) { return round_to_half(value, format); });
  std::vector<uint16_t> bits(count);
  std::ranges::transform(values, bits.begin(), [&](float value) { return encode_half(value, format); });
  return bits;
}

template <typename T>
std::vector<T> draw_integers(Case& c, std::string_view label, size_t count, T min, T max) {
  if (min > max) throw Refusal(fmt::format("the property draws '{}' from an empty range", label));
  GivenArray array(c, label, count);
  return draw_bulk<T>(c, label, array, array.given_integers(min, max), [&](Recipe& recipe) {
    const std::vector<Wide> values = draw_wide_integers(c, count, min, max, recipe);
    return std::vector<T>(values.begin(), values.end());
  });
}

template std::vector<float> detail::draw_reals(Case&, std::string_view, size_t, const FloatOptions&);
template std::vector<double> detail::draw_reals(Case&, std::string_view, size_t, const FloatOptions&);

#define WARPFUZZ_INSTANTIATE(T) template std::vector<T> draw_integers(Case&, std::string_view, size_t, T, T)
WARPFUZZ_INSTANTIATE(char);
WARPFUZZ_INSTANTIATE(signed char);
WARPFUZZ_INSTANTIATE(unsigned char);
WARPFUZZ_INSTANTIATE(short);
WARPFUZZ_INSTANTIATE(unsigned short);
WARPFUZZ_INSTANTIATE(int);
WARPFUZZ_INSTANTIATE(unsigned);
WARPFUZZ_INSTANTIATE(long);
WARPFUZZ_INSTANTIATE(unsigned long);
WARPFUZZ_INSTANTIATE(long long);
WARPFUZZ_INSTANTIATE(unsigned long long);
#undef WARPFUZZ_INSTANTIATE

}  // namespace warpfuzz
