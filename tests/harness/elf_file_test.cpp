#include "cuda/loader/elf_file.hpp"

#include <gmock/gmock.h>

#include "reports/scratch_folder.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

[[gnu::used, gnu::retain, gnu::section(".marked")]] const uint32_t kMark = 0x61616161;

TEST(ElfFiles, GiveASectionByItsName) {
  const ElfFile own("/proc/self/exe");
  EXPECT_THAT(own.section(".marked"), testing::Optional(testing::StartsWith("aaaa")));
  EXPECT_EQ(own.section(".mark"), std::nullopt);
}

TEST(ElfFiles, OtherFilesHaveNoSections) {
  const ScratchFolder folder;
  write_file_atomically(folder / "empty", "");
  write_file_atomically(folder / "text", ".marked");
  write_file_atomically(folder / "cut", read_file("/proc/self/exe", SIZE_MAX).substr(0, 1000));
  for (const char* name : {"absent", "empty", "text", "cut"})
    EXPECT_EQ(ElfFile((folder / name).c_str()).section(".marked"), std::nullopt) << name;
}

}  // namespace
}  // namespace warpfuzz
