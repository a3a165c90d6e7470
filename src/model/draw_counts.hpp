#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace warpfuzz {

/// `DrawCounts` holds what the generators made in a sample of the cases: for each label, how often each class
/// of value came.
class DrawCounts {
 public:
  using Classes = std::map<std::string, uint64_t, std::less<>>;
  using Labels = std::map<std::string, Classes, std::less<>>;

  /// Labels past the limit are dropped, and classes past it are counted as `kOtherClass`.
  static constexpr size_t kMaxLabels = 200;
  static constexpr size_t kMaxClasses = 150;
  static constexpr std::string_view kOtherClass = "(others)";

  void add(std::string_view label, std::string_view value_class, uint64_t times = 1);
  void add_cases(uint64_t count) { cases_ += count; }
  void merge(const DrawCounts& other);

  uint64_t cases() const { return cases_; }
  const Labels& labels() const { return labels_; }

  /// Encodes the counts for passing between processes.
  std::string encode() const;
  /// Adds what `encode` wrote, as far as it is well formed.
  void merge_encoded(std::string_view bytes);

 private:
  uint64_t cases_ = 0;
  Labels labels_;
};

/// Returns the number itself up to 8, and then a range that ends at a power of two, such as "9..16" or
/// "-32..-17".
std::string whole_class(__int128_t value);
/// Gives text such as "NaN", "-0", "inf" or "1..1e3".
std::string real_class(double value);

}  // namespace warpfuzz
