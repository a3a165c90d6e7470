#include <unistd.h>

#include <cstdlib>

#include "maze.hpp"
#include "warpfuzz/warpfuzz.hpp"

/// Targets with much coverage to find. The `+` in their names keeps them out of other tests' searches.
namespace sample {
namespace {

using namespace warpfuzz;

/// Returns the steps in all.
int walk(Case& c) {
  std::vector<int> steps(kRooms);
  int total = 0;
  for (int& count : steps) total += count = c.integer("steps", 0, 140);
  if (std::getenv("SAMPLE_CHANGED") != nullptr) steps[1] += 1;
  const DeviceBuffer<int> device(c, "steps", steps);
  const DeviceBuffer<int> out(c, "out", 1);
  launch_walk(device.data(), out.data());
  return total;
}

WARPFUZZ_PROPERTY("maze.walk+sound", c) { walk(c); }

WARPFUZZ_PROPERTY("maze.walk+tiring", c) { expect_true(c, "the walk is short", walk(c) < 1300); }

WARPFUZZ_PROPERTY("maze.gate+stuck", c) {
  if (c.integer("gate", 0, 3) != 0) return;
  while (true) usleep(1000);
}

}  // namespace
}  // namespace sample
