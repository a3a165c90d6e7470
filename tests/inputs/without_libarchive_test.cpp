#include <gmock/gmock.h>

#include "formats/archives/input_file.hpp"
#include "inputs/samples.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace {

TEST(WithoutLibarchive, PlainFilesAreReadAndOthersNameTheLibrary) {
  EXPECT_TRUE(read_input_file("ff", "a.hex").data == numbers({{255}}));
  EXPECT_THAT([] { read_input_file("\x1f\x8b\x08", "a.mtx.gz"); },
              testing::ThrowsMessage<Refusal>(testing::HasSubstr("install libarchive-dev")));
}

}  // namespace
}  // namespace warpfuzz
