// This is a user's GoogleTest suite under `check_every_test`. RACE_IN says where it races outside any test.
#include <cuda_runtime_api.h>

#include <cstdlib>
#include <string_view>

#include "kernels.hpp"
#include "warpfuzz/gtest.hpp"

namespace {

void launch_in(std::string_view place) {
  const char* wanted = std::getenv("RACE_IN");
  void* x = nullptr;
  cudaMalloc(&x, sizeof(int));
  wanted != nullptr&& place == wanted ? launch::race(static_cast<int*>(x))
                                      : launch::put(static_cast<int*>(x), 0);
  cudaFree(x);
}

class Table : public testing::Test {
 protected:
  static void SetUpTestSuite() { launch_in("set-up"); }
  static void TearDownTestSuite() { launch_in("tear-down"); }
};

TEST_F(Table, Works) { launch_in("test"); }

}  // namespace

int main(int argc, char** argv) {
  launch_in("before");
  testing::InitGoogleTest(&argc, argv);
  warpfuzz::check_every_test();
  const int status = RUN_ALL_TESTS();
  launch_in("after");
  return status;
}
