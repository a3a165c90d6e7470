#pragma once

#include <cstdint>
#include <functional>

namespace warpfuzz {

/// Unwinds work that has run past its command's `--time`.
struct OutOfTime {};

/// Takes the number of the next piece of work. False when there is none left.
using TakeWork = std::function<bool(size_t& number)>;

/// Deals the numbers below `count`, in order, to at most `jobs` threads that each run `job`. `Interrupted`
/// and `OutOfTime` end a thread quietly; any other exception is thrown again once all have ended.
void share_work(size_t count, uint64_t jobs, const std::function<void(const TakeWork& take)>& job);

}  // namespace warpfuzz
