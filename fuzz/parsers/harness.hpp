#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "support/errors.hpp"

/// A parser may refuse its input. Any other exception leaves the harness, which libFuzzer takes for a crash.
namespace warpfuzz::fuzzing {

inline std::string_view text_of(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Returns whether `parse` took its input.
template <class Parse>
bool accepts(const Parse& parse) {
  try {
    parse();
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

inline void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "It is not true that %s\n", claim);
  std::abort();
}

}  // namespace warpfuzz::fuzzing
