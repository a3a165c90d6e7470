#pragma once

#include <cstdint>
#include <string>

namespace warpfuzz {

/// Why a search that found nothing in these cases is still no pass; empty if it is one. Every way of
/// searching judges by this rule.
std::string why_no_pass(uint64_t cases, uint64_t rejected, uint64_t skipped, uint64_t launches);

}  // namespace warpfuzz
