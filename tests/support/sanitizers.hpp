#pragma once

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak]] void __asan_init();

namespace warpfuzz {

/// Whether this program, and so the whole build, has AddressSanitizer.
inline bool has_address_sanitizer() { return __asan_init != nullptr; }

}  // namespace warpfuzz
