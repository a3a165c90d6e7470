#include "cases/unchecked.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/strings.hpp"

namespace warpfuzz {

std::string why_no_pass(uint64_t cases, uint64_t rejected, uint64_t skipped, uint64_t launches) {
  // Among fewer cases, a fair precondition may reject most of them by chance.
  constexpr uint64_t kFewCases = 20;
  const uint64_t unchecked = rejected + skipped;
  if (skipped > cases / 2 || (cases >= kFewCases && unchecked > cases / 2)) {
    return fmt::format(
        "most cases went unchecked: {} of {} were {}", with_commas(unchecked), with_commas(cases),
        rejected > skipped ? "rejected or skipped; draw valid inputs rather than filter them"
                           : "skipped or rejected. A case is skipped if it is too large or too slow, or if a "
                             "known, suppressed or disabled fault cuts it short");
  }
  return launches == 0 ? "no case launched a kernel, so nothing was checked" : "";
}

std::string why_give_up(uint64_t unchecked, uint64_t wanted) {
  constexpr uint64_t kUncheckedPerCase = 10;
  constexpr uint64_t kLeastUnchecked = 1000;
  return unchecked > std::max(kLeastUnchecked, kUncheckedPerCase * wanted)
             ? "gave up: nearly every case was rejected or skipped"
             : "";
}

}  // namespace warpfuzz
