#pragma once

#include <cstdint>
#include <string_view>

/// Each of these parsers throws a `Refusal` that says what was expected.
namespace warpfuzz {

/// Reads a whole number in [min, max], which is written in digits or as in 2e8.
uint64_t parse_count(std::string_view text, uint64_t min, uint64_t max);

/// Seconds, from such as "90", "500ms", "1.5s", "10m", "12h", "1d" or "1h30m".
double parse_duration(std::string_view text, bool allow_zero = false);

/// Bytes, from such as "512M", "1.5G" or "2GiB". Units are powers of 1024.
uint64_t parse_size(std::string_view text);

}  // namespace warpfuzz
