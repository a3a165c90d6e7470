#include <gtest/gtest.h>

#include "model/finding.hpp"

namespace warpfuzz {
namespace {

TEST(Names, AFunctionIsCalledTheSameInEveryTranslationUnit) {
  EXPECT_EQ(demangle("_ZN29_INTERNAL_1a2b3c4d_4_a_cu_abc3lib4loadEi"), "lib::load(int)");
  EXPECT_EQ(demangle("_ZN17MY_INTERNAL_tools4loadEi"), "MY_INTERNAL_tools::load(int)");
  EXPECT_EQ(demangle("_Z13_INTERNAL_runv"), "_INTERNAL_run()");
}

TEST(Names, AStaticNameIsTheSameInRelocatableCode) {
  EXPECT_EQ(demangle("__nv_static_21__c791d891_4_a_cu_main__Z4fillPi"), "fill(int*)");
  EXPECT_EQ(demangle("__nv_static_21__c791d891_4_a_cu_main_table"), "table");
  for (const char* other : {"__nv_static_", "__nv_static_21__short", "__nv_static_1_abcd"})
    EXPECT_EQ(demangle(other), other);
}

}  // namespace
}  // namespace warpfuzz
