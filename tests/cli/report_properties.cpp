#include <cstdlib>
#include <vector>

#include "kernels.hpp"
#include "warpfuzz/warpfuzz.hpp"

namespace sample {
namespace {

using namespace warpfuzz;

/// The last column of a matrix is wrong, unless the environment says that the bug has been mended.
WARPFUZZ_PROPERTY("host.grid+last-column", c) {
  const int64_t rows = c.integer("rows", 2, 20);
  const int block = c.pick("block", {64, 256});
  c.classify("threads", rows * block);
  for (Collection parts(c, "part", 1, 1); parts.more();) c.boolean("scaled", 0.25);
  std::vector<int> values(static_cast<size_t>(rows) * 3);
  const DeviceMatrix<int> grid(c, "grid", {rows, 3, 3}, values);
  launch_twice(grid.data(), 1);
  launch_halve(grid.data());
  for (size_t i = 2; i < values.size() && std::getenv("SAMPLE_MENDED") == nullptr; i += 3) values[i] = 1;
  expect_equal(c, "grid", values, grid.download());
}

WARPFUZZ_PROPERTY("host.grid+own-comparison", c) {
  note_wrong_cells(c, "own", 2, 3, {{1, 0}, {0, 2}, {1, 0}, {2, 0}, {0, -1}});
  c.fail("own", "two cells differ");
}

}  // namespace
}  // namespace sample
