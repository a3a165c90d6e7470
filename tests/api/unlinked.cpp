// A production program: the header alone, with none of warpfuzz's libraries.
#include "warpfuzz/sub_allocations.hpp"

int main() {
  int pool[4] = {};
  const bool unchanged = warpfuzz::mark_sub_allocation(pool + 1, 8, "part") == pool + 1 &&
                         warpfuzz::pool_pointer(pool + 2) == pool + 2 &&
                         warpfuzz::release_sub_allocation(pool + 1) == pool + 1;
  return unchanged ? 0 : 1;
}
