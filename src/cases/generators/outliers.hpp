#pragma once

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

namespace warpfuzz {

/// Picks what a summary of `values` must add to the elements that it has `shown`, so as to hide nothing that
/// is likely to matter: the least, the greatest, and one each of NaN, infinity, zero and subnormal.
template <typename T>
std::set<size_t> unlike_those_shown(const std::vector<T>& values, const std::set<size_t>& shown) {
  std::set<size_t> more;
  const auto show_one = [&](const auto& is_wanted) {
    if (std::ranges::any_of(shown, [&](size_t index) { return is_wanted(values[index]); })) return;
    if (const auto found = std::ranges::find_if(values, is_wanted); found != values.end())
      more.insert(found - values.begin());
  };
  const auto class_of = [](T value) {
    if constexpr (std::is_floating_point_v<T>) return std::fpclassify(value);
    return value == 0 ? FP_ZERO : FP_NORMAL;
  };
  for (const int odd : {FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL})
    show_one([&](T value) { return class_of(value) == odd; });
  std::vector<T> finite = values;
  std::erase_if(finite, [&](T value) { return class_of(value) == FP_NAN || class_of(value) == FP_INFINITE; });
  if (finite.empty()) return more;
  for (const T extreme : {std::ranges::min(finite), std::ranges::max(finite)})
    show_one([&](T value) { return value == extreme; });
  return more;
}

}  // namespace warpfuzz
