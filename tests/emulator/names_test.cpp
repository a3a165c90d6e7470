#include <gtest/gtest.h>

#include "model/finding.hpp"

namespace warpfuzz {
namespace {

TEST(Names, AFunctionIsCalledTheSameInEveryTranslationUnit) {
  EXPECT_EQ(demangle("_ZN29_INTERNAL_1a2b3c4d_4_a_cu_abc3lib4loadEi"), "lib::load(int)");
  EXPECT_EQ(demangle("_ZN17MY_INTERNAL_tools4loadEi"), "MY_INTERNAL_tools::load(int)");
  EXPECT_EQ(demangle("_Z13_INTERNAL_runv"), "_INTERNAL_run()");
}

}  // namespace
}  // namespace warpfuzz
