#pragma once

#include <cstdint>
#include <cstdlib>

namespace warpfuzz::emulator {

#if defined(__x86_64__)
#define WARPFUZZ_WIDE_TARGET gnu::target("avx2,fma,bmi,bmi2,popcnt")
/// WARPFUZZ_NO_AVX2 in the environment selects the baseline code, so that any machine can test it.
[[gnu::visibility("hidden")]] inline const bool kHasWideVectors = []() noexcept {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2") &&
         std::getenv("WARPFUZZ_NO_AVX2") == nullptr;
}();

// Compilers do not find the instructions for these two by themselves. Each looks at 32 aligned bytes, and is
// only for a processor that has wide vectors.
[[WARPFUZZ_WIDE_TARGET]] inline uint32_t top_bits_of(const uint32_t* words) {
  using Piece [[gnu::vector_size(32), gnu::may_alias]] = float;
  return __builtin_ia32_movmskps256(*reinterpret_cast<const Piece*>(words));
}
[[WARPFUZZ_WIDE_TARGET]] inline bool is_zero(const void* bytes) {
  using Piece [[gnu::vector_size(32), gnu::may_alias]] = long long;
  return __builtin_ia32_ptestz256(*static_cast<const Piece*>(bytes), *static_cast<const Piece*>(bytes)) != 0;
}
#else
inline uint32_t top_bits_of(const uint32_t* /*words*/) { __builtin_unreachable(); }
inline bool is_zero(const void* /*bytes*/) { __builtin_unreachable(); }
#define WARPFUZZ_WIDE_TARGET
inline constexpr bool kHasWideVectors = false;
#endif

/// `Body` with all that it calls inlined and compiled for AVX2. Marking this one function, rather than whole
/// files, keeps the linker from picking an AVX2 copy of an inline function for everyone.
template <auto Body, class Result, class... Arguments>
[[gnu::flatten, WARPFUZZ_WIDE_TARGET]] Result with_wide_vectors(Arguments... arguments) {
  return Body(arguments...);
}

template <auto Body, class Result, class... Arguments>
auto choose_vectorised(Result (* /*signature*/)(Arguments...)) -> Result (*)(Arguments...) {
  return kHasWideVectors ? &with_wide_vectors<Body, Result, Arguments...> : Body;
}

/// The fastest build of the function `Body` that this processor runs.
template <auto Body>
auto vectorised() {
  return choose_vectorised<Body>(Body);
}

}  // namespace warpfuzz::emulator
