#pragma once

#include <cstdint>
#include <functional>

namespace warpfuzz {

/// Unwinds work that has run past its command's `--time`.
struct OutOfTime {};

/// Runs `work`, and returns false if `Interrupted` or `OutOfTime` has ended it.
bool run_until_stopped(const std::function<void()>& work);

/// A `TakeWork` takes the number of the next piece of work, and returns false when there is none left.
using TakeWork = std::function<bool(size_t& number)>;

/// Deals the numbers below `count`, in order, to at most `jobs` threads that each run `job`. `Interrupted`
/// and `OutOfTime` end a thread quietly; any other exception is thrown again once all have ended.
void share_work(size_t count, uint64_t jobs, const std::function<void(const TakeWork& take)>& job);

}  // namespace warpfuzz
