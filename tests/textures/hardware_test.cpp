// The emulator gives, bit for bit, what an H200 gave.
#include <fstream>

#include "runtime/fixture.hpp"
#include "textures/observations.hpp"

namespace textures {
namespace {

Observations recorded() {
  Observations recording;
  std::ifstream file(TEXTURE_RECORDING);
  uint64_t value = 0;
  for (std::string name; file >> value && std::getline(file >> std::ws, name);) recording[name] = value;
  return recording;
}

class TexturesAsRecorded : public RuntimeTest {
 protected:
  TexturesAsRecorded() { use_device("h200", checks_with(warpfuzz::FindingKind::Leak, true)); }

  void expect_recorded(const Observations& seen) {
    const Observations recording = recorded();
    EXPECT_THAT(seen, testing::Not(testing::IsEmpty()));
    for (const auto& [name, value] : seen) {
      EXPECT_TRUE(recording.contains(name) && recording.at(name) == value) << name << " gives " << value;
    }
    EXPECT_THAT(refusals, testing::IsEmpty());
  }
  void expect_clean(const Observations& seen) {
    expect_recorded(seen);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    cudaDeviceReset();
    EXPECT_EQ(new_kinds(), Kinds{});
  }
};

TEST_F(TexturesAsRecorded, Lookups) { expect_clean(observe_lookups()); }
TEST_F(TexturesAsRecorded, BorderColours) { expect_clean(observe_borders()); }
TEST_F(TexturesAsRecorded, Surfaces) { expect_clean(observe_surfaces()); }
TEST_F(TexturesAsRecorded, Copies) { expect_clean(observe_copies()); }
TEST_F(TexturesAsRecorded, Queries) { expect_clean(observe_queries()); }
TEST_F(TexturesAsRecorded, Mistakes) { expect_recorded(observe_mistakes()); }

}  // namespace
}  // namespace textures
