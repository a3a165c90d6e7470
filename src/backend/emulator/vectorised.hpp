#pragma once

#include <cstdlib>

namespace warpfuzz::emulator {

#if defined(__x86_64__)
#define WARPFUZZ_WIDE_TARGET gnu::target("avx2,fma,bmi,bmi2,popcnt")
/// WARPFUZZ_NO_AVX2 in the environment selects the baseline code, so that any machine can test it.
inline bool has_wide_vectors() {
  static const bool kPresent = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                               __builtin_cpu_supports("bmi2") && std::getenv("WARPFUZZ_NO_AVX2") == nullptr;
  return kPresent;
}
#else
#define WARPFUZZ_WIDE_TARGET
inline bool has_wide_vectors() { return false; }
#endif

/// `Body` with all that it calls inlined and compiled for AVX2. Marking this one function, rather than whole
/// files, keeps the linker from picking an AVX2 copy of an inline function for everyone.
template <auto Body, class Result, class... Arguments>
[[gnu::flatten, WARPFUZZ_WIDE_TARGET]] Result with_wide_vectors(Arguments... arguments) {
  return Body(arguments...);
}

template <auto Body, class Result, class... Arguments>
auto choose_vectorised(Result (* /*signature*/)(Arguments...)) -> Result (*)(Arguments...) {
  return has_wide_vectors() ? &with_wide_vectors<Body, Result, Arguments...> : Body;
}

/// The fastest build of the function `Body` that this processor runs.
template <auto Body>
auto vectorised() {
  return choose_vectorised<Body>(Body);
}

}  // namespace warpfuzz::emulator
