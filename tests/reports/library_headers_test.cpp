#include "model/library_headers.hpp"

#include <gtest/gtest.h>

#include "reports/scratch_folder.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

TEST(LibraryHeaders, AnAbsentHeaderIsNotToldByAPieceOfItsPath) {
  for (const char* path :
       {"/absent/project/bin/../include/tile.cuh", "/absent/project/bin/../targets/gpu/include/tile.cuh",
        "/absent/targets/x86_64-linux/include/tile.cuh", "/absent/include/c++/tile.cuh",
        "/usr/local/cuda-samples/absent/include/tile.cuh", "/usr/local/cuda-1.0/samples/include/tile.cuh",
        "/absent/usr/local/cuda/include/tile.cuh", "/usr/include/../../absent/tile.cuh"})
    EXPECT_FALSE(is_library_header(path)) << path;
}

TEST(LibraryHeaders, AnAbsentHeaderIsToldByTheInstallersRoot) {
  for (const char* path : {"/usr/local/cuda-1.0/bin/../targets/x86_64-linux/include/cub/absent.cuh",
                           "/usr/local/cuda/bin/../include/absent.h", "/usr/include/c++/1/absent"})
    EXPECT_TRUE(is_library_header(path)) << path;
}

TEST(LibraryHeaders, AFetchedLibraryIsToldByItsOwnFiles) {
  const ScratchFolder folder;
  for (const char* name : {"cub/util_namespace.cuh", "cub/block/scan.cuh", "own/cub/block/scan.cuh"})
    write_file_atomically(folder / name, "");
  EXPECT_TRUE(is_library_header(folder / "cub/block/scan.cuh"));
  EXPECT_FALSE(is_library_header(folder / "own/cub/block/scan.cuh"));
}

}  // namespace
}  // namespace warpfuzz
