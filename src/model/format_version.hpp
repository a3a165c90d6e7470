#pragma once

#include <cstdint>
#include <string_view>

#include "support/errors.hpp"

/// Every format that warpfuzz stores has a version; docs/compatibility.md lists them.
namespace warpfuzz {

/// The file is not damaged, but is from a later warpfuzz.
class NewerFormat : public Refusal {
 public:
  using Refusal::Refusal;
};

/// Throws a `NewerFormat` if `version` is above `newest`, and a `Refusal` if it is zero. `noun` is such as
/// "case".
void require_known_version(std::string_view noun, uint64_t version, uint64_t newest);

/// Says whether `line` is a heading such as "warpfuzz case 1", for that noun. Throws as above if it is one,
/// but of no version up to `newest`.
bool is_format_heading(std::string_view line, std::string_view noun, uint64_t newest);

}  // namespace warpfuzz
