#pragma once

#include <cstdint>
#include <string>

namespace warpfuzz {

/// Says why a search that found nothing in these cases still checked too little to pass. The result is empty
/// if it passes. Every way of searching judges by this rule.
std::string why_no_pass(uint64_t cases, uint64_t rejected, uint64_t skipped, uint64_t launches);

/// Says why a search for `wanted` cases must give up, once `unchecked` ones have been rejected or skipped.
/// The result is empty while the search may go on.
std::string why_give_up(uint64_t unchecked, uint64_t wanted);

}  // namespace warpfuzz
