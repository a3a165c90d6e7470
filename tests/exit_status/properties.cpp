// These properties leave work unchecked. The variable EDIT stands for a change to their source.
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <string_view>
#include <vector>

#include "kernels.hpp"
#include "warpfuzz/warpfuzz.hpp"

namespace {

using namespace warpfuzz;

bool is_edited(std::string_view how) {
  const char* edit = std::getenv("EDIT");
  return edit != nullptr && std::string_view(edit).find(how) != std::string_view::npos;
}

DeviceBuffer<int> buffer(Case& c, int value = 0) {
  return {c, "x", std::vector<int>(launch::kElements, value)};
}

/// It is seldom true of a fresh case, but a mutation that changes one of the other draws keeps it true.
bool is_rare(Case& c) {
  const auto n = c.integer("n", 0, 99, [](Rng& rng) { return rng.between(0, 99); });
  for (int i = 0; i < 60; ++i) c.integer("other", 0, 1000);
  return n < 10;
}

WARPFUZZ_PROPERTY("sound.put", c) {
  launch::put(buffer(c).data(), c.integer("index", 0, launch::kElements - 1));
}

WARPFUZZ_PROPERTY("unchecked.cases+skipped", c) {
  const DeviceBuffer<int> x(c, "x", is_rare(c) ? 1 : size_t{1} << 40);
  launch::put(x.data(), 0);
}

WARPFUZZ_PROPERTY("unchecked.cases+rejected", c) {
  c.assume(is_rare(c));
  launch::put(buffer(c).data(), 0);
}

WARPFUZZ_PROPERTY("unchecked.cases+all", c) { c.reject(); }

WARPFUZZ_PROPERTY("unchecked.cases+killed", c) {
  launch::put(buffer(c).data(), 0);
  if (c.index("n", 8) == 3) std::raise(SIGKILL);
}

WARPFUZZ_PROPERTY("after.fault+race", c) {
  const DeviceBuffer<int> x = buffer(c);
  launch::put(x.data(), launch::kElements);
  if (!is_edited("no race")) launch::race(x.data());
}

WARPFUZZ_PROPERTY("after.fault+abort", c) {
  launch::put(buffer(c).data(), 0);
  std::abort();
}

WARPFUZZ_PROPERTY("regression.key+overrun", c) {
  const bool overruns = c.integer("key", 0, 1'000'000) == 123'457 && !is_edited("fixed");
  const DeviceBuffer<int> x = buffer(c, is_edited("other input") ? 2 : 1);
  if (!is_edited("no launch")) launch::put(x.data(), overruns ? launch::kElements : 0);
}

WARPFUZZ_PROPERTY("near.infinity+finite", c) {
  launch::put(buffer(c).data(), 0);
  const double expected = INFINITY;
  const std::vector<float> actual = {is_edited("fixed") ? INFINITY : -5};
  expect_near(c, "x", std::vector{expected}, actual, 1e-5 * std::abs(expected));
}

WARPFUZZ_PROPERTY("time.case+slow", c) {
  launch::put(buffer(c).data(), 0);
  if (c.index("n", 50) == 7) sleep(1000);
}

WARPFUZZ_PROPERTY("time.case+busy", c) {
  launch::put(buffer(c).data(), 0);
  for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 5;) continue;
}

WARPFUZZ_PROPERTY("time.case+deadlock", c) {
  launch::put(buffer(c).data(), 0);
  static std::mutex never_unlocked;
  while (true) never_unlocked.lock();
}

}  // namespace
