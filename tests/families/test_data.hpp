#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <string>

/// Known answers of other projects, which are not part of this one.
namespace families::test_data {

constexpr const char* kWhySkipped =
    "set WARPFUZZ_TEST_DATA to the folder of known answers; see docs/internals/families";

inline bool available() {
  const char* folder = std::getenv("WARPFUZZ_TEST_DATA");
  return folder != nullptr && *folder != '\0';
}

/// `name` is relative to that folder.
inline std::ifstream open(const std::string& name) {
  std::ifstream file(std::getenv("WARPFUZZ_TEST_DATA") + ("/" + name));
  EXPECT_TRUE(file.is_open()) << "cannot read " << name;
  return file;
}

/// A fixture whose tests are skipped without the folder.
template <class Base = testing::Test>
class Needed : public Base {
 protected:
  void SetUp() override {
    Base::SetUp();
    if (!available()) GTEST_SKIP() << kWhySkipped;
  }
};

}  // namespace families::test_data
