#include <algorithm>

#include "cases/recorder.hpp"
#include "device/control.hpp"
#include "python/native/running_case.hpp"

/// What Python needs for tensors that are too large to copy, and for launches that have left out blocks.
namespace warpfuzz::python {

extern "C" {

bool warpfuzz_is_in_huge_case() {
  return running_case().c != nullptr && running_case().c->recorder().is_huge();
}

bool warpfuzz_has_left_out_blocks() { return device::case_summary().sampling.launches != 0; }

void warpfuzz_write_repeating(void* to, uint64_t size, const std::byte* period, size_t period_bytes) {
  device::write_repeating(to, size, {period, period_bytes});
}

/// Gives the start and the end of the first part of a range that is set, and then those of the last. It gives
/// zeros if there is none.
void warpfuzz_outer_set_ranges(const void* from, uint64_t size, uint64_t* offsets) {
  std::vector<AddressRange> ranges = device::set_ranges(from, size);
  if (ranges.empty()) ranges.emplace_back();
  std::ranges::copy(
      std::array{ranges.front().begin, ranges.front().end, ranges.back().begin, ranges.back().end}, offsets);
}

}  // extern "C"

}  // namespace warpfuzz::python
