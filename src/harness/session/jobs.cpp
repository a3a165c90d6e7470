#include "harness/session/jobs.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include "harness/session/interrupt.hpp"

namespace warpfuzz {

bool run_until_stopped(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Interrupted&) {
    return false;
  } catch (const OutOfTime&) {
    return false;
  }
}

void share_work(size_t count, uint64_t jobs, const std::function<void(const TakeWork& take)>& job) {
  std::atomic<size_t> next = 0;
  const TakeWork take = [&](size_t& number) { return (number = next++) < count && !was_interrupted(); };
  std::vector<std::exception_ptr> failures(std::min<uint64_t>(jobs, count));
  const auto work = [&](size_t index) {
    try {
      if (!run_until_stopped([&] { job(take); })) next = count;
    } catch (...) {
      next = count;
      failures[index] = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads(failures.size());
    for (size_t index = 0; index < threads.size(); ++index) threads[index] = std::jthread(work, index);
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace warpfuzz
