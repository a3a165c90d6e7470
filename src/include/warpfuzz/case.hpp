#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "warpfuzz/text.hpp"

namespace warpfuzz {

namespace detail {
class CaseRecorder;
}  // namespace detail

/// Expands a drawn seed into data. Its sequence is the same on every platform.
class Rng {
 public:
  explicit Rng(uint64_t seed) : state_(seed) {}

  uint64_t next();
  /// Returns a number in [0, bound).
  uint64_t below(uint64_t bound);
  /// Returns a number in [min, max].
  int64_t between(int64_t min, int64_t max);
  /// Returns a number in [0, 1).
  double unit();
  bool chance(double probability) { return unit() < probability; }

 private:
  uint64_t state_;
};

/// Which floats may be drawn. The default is every one.
struct FloatOptions {
  bool nan = true;
  bool infinities = true;
  bool subnormals = true;
  bool negative_zero = true;
  bool negative = true;  ///< It allows values below zero.
  /// Bounds on the magnitude of finite values other than zero.
  double min_magnitude = 0;
  double max_magnitude = std::numeric_limits<double>::max();

  /// Allows no NaN or infinity, and no magnitude above `limit`.
  static FloatOptions finite(double limit = std::numeric_limits<double>::max()) {
    return {false, false, true, true, true, 0, limit};
  }
};

/// A place in a property's source. As a default argument, `Place::here()` is the place of the call.
struct Place {
  const char* file;
  int line;

  static Place here(const char* at_file = __builtin_FILE(), int at_line = __builtin_LINE()) {
    return {at_file, at_line};
  }
};

/// One run of a property. Every input is drawn from it under a label, so that warpfuzz can record, mutate and
/// shrink the choices. A draw shrinks towards its simplest value; arrange for that to give the simplest
/// input. Draws outside a quiet `Span` appear by their labels in a finding's description of the input.
class Case {
 public:
  explicit Case(detail::CaseRecorder& recorder) : recorder_(recorder) {}
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;

  /// Draws an integer in [min, max], favouring the ends, small values and powers of two. It shrinks towards
  /// the value that is nearest to zero.
  template <typename A, typename B>
  std::common_type_t<A, B> integer(std::string_view label, A min, B max) {
    using T = std::common_type_t<A, B>;
    static_assert(std::is_integral_v<T>);
    if constexpr (std::is_signed_v<T>) {
      return static_cast<T>(draw_signed(label, min, max, nullptr, nullptr));
    } else {
      return static_cast<T>(draw_unsigned(label, static_cast<T>(min), static_cast<T>(max)));
    }
  }

  /// Draws an integer whose fresh values come from `int64_t sample(Rng&)`, clamped to the range. Mutation and
  /// shrinking still reach all of the range.
  template <typename Sample>
  int64_t integer(std::string_view label, int64_t min, int64_t max, const Sample& sample) {
    const Sampler call = [](const void* self, Rng& rng) -> int64_t {
      return (*static_cast<const Sample*>(self))(rng);
    };
    return draw_signed(label, min, max, call, &sample);
  }

  /// Draws true with this probability. It shrinks towards false.
  bool boolean(std::string_view label, double probability = 0.5);

  /// Draws a `float` or `double`. The simplest value is 0, then come small whole numbers, and infinities and
  /// NaN come last.
  template <typename T = double>
  T real(std::string_view label, const FloatOptions& options = {}) {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>);
    return static_cast<T>(draw_real(label, options, std::is_same_v<T, float>));
  }

  /// Draws a short string of bytes. Draw bulk data with `draw_floats` or `draw_integers` instead.
  std::vector<uint8_t> bytes(std::string_view label, size_t min_size, size_t max_size);

  /// Draws a seed for an `Rng`. Seeds have no useful order, so shrinking spends little on them.
  uint64_t seed(std::string_view label);

  /// Draws uniformly from [0, count). It shrinks towards 0.
  size_t index(std::string_view label, size_t count);
  /// Draws the index of one of `names`, and shrinks towards the first. Case files and findings show the name.
  size_t alternative(std::string_view label, std::initializer_list<std::string_view> names);

  /// Draws one of `values`, which are numbers, enumerators or strings. It shrinks towards the first.
  template <typename T>
  T pick(std::string_view label, std::initializer_list<T> values) {
    return pick_from(label, values.begin(), values.size());
  }
  template <typename T>
  T pick(std::string_view label, const std::vector<T>& values) {
    return pick_from(label, values.data(), values.size());
  }

  /// Ends the case as neither a pass nor a failure. Prefer drawing valid inputs to rejecting others.
  [[noreturn]] void reject();
  void assume(bool precondition) {
    if (!precondition) reject();
  }

  /// Whether notes are being kept. They are kept only when a failing case is run again for its report.
  bool describing() const;
  /// Adds a line to the description of the input: each part by `to_text`, joined. Guard parts that are costly
  /// to compute with `describing()`.
  template <typename... Parts>
  void note(const Parts&... parts) {
    if (describing()) add_note((to_text(parts) + ...));
  }

  /// Counts `value` under `label` in the report's statistics of the generators, as draws are counted. It is
  /// for what the draws add up to: `c.classify("empty rows", empty_rows)`. Numbers are counted by ranges.
  template <typename T>
  void classify(std::string_view label, const T& value) {
    if (!counting()) return;
    if constexpr (std::is_floating_point_v<T>) {
      count_real(label, static_cast<double>(value));
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      count_whole(label, static_cast<uint64_t>(value), std::is_signed_v<T>);
    } else {
      count_text(label, to_text(value));
    }
  }

  /// Adds to the digest that tells whether a saved case still makes the input it once made. Draws, built-in
  /// generators and uploads of numbers are in it already.
  void digest(const void* data, size_t size);

  /// Reports a `wrong-result`, and the case goes on. Failures with equal labels are one finding, so keep
  /// values out of the label.
  void fail(std::string_view label, std::string_view message, std::string_view expected = {},
            std::string_view actual = {}, Place place = Place::here());

  /// Returns zero in an ordinary case. Under `--size large` it returns the bytes of device memory that the
  /// case may fill, so scale the bounds of sizes to it. It is recorded like a draw, so the case replays
  /// without the option and may shrink to an ordinary one. Every call in a case gives the same answer.
  uint64_t large_bytes();

  /// The name of the device model that the case runs on.
  std::string_view device() const;

  /// This is for warpfuzz's own use.
  detail::CaseRecorder& recorder() const { return recorder_; }

 private:
  using Sampler = int64_t (*)(const void* self, Rng& rng);

  int64_t draw_signed(std::string_view label, int64_t min, int64_t max, Sampler sampler, const void* self);
  uint64_t draw_unsigned(std::string_view label, uint64_t min, uint64_t max);
  double draw_real(std::string_view label, const FloatOptions& options, bool single_precision);
  size_t draw_index(std::string_view label, size_t count);
  void add_note(const std::string& text);
  bool counting() const;
  void count_whole(std::string_view label, uint64_t bits, bool is_signed);
  void count_real(std::string_view label, double value);
  void count_text(std::string_view label, const std::string& text);

  template <typename T>
  T pick_from(std::string_view label, const T* values, size_t count) {
    const T& value = values[draw_index(label, count)];
    note(label, " = ", value);
    if (counting()) count_text(label, to_text(value));
    return value;
  }

  detail::CaseRecorder& recorder_;
};

/// Marks the draws made during its life as one value, which shrinking and mutation can treat as a whole.
class Span {
 public:
  /// A quiet span keeps its draws and notes out of the description; note the value after the span has ended.
  enum class Voice : uint8_t { Described, Quiet };

  Span(Case& c, std::string_view label, Voice voice = Voice::Described);
  ~Span();
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;

 private:
  Case& case_;
};

/// Asks "one more?" before each element, so that shrinking can drop any element and keep the others:
///
///     for (Collection terms(c, "term", 1, 50); terms.more();) values.push_back(c.integer("value", 0, 9));
class Collection {
 public:
  /// `label` must outlive the collection. `mean_extra` is how far the mean size is above `min_size`.
  Collection(Case& c, std::string_view label, size_t min_size, size_t max_size, double mean_extra = 4);
  ~Collection();
  Collection(const Collection&) = delete;
  Collection& operator=(const Collection&) = delete;

  bool more();

 private:
  void end_element();

  Case& case_;
  std::string_view label_;
  size_t min_size_;
  size_t max_size_;
  double probability_;
  size_t size_ = 0;
  bool in_element_ = false;
};

}  // namespace warpfuzz
