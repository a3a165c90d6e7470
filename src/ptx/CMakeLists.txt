file(GLOB sources CONFIGURE_DEPENDS *.cpp mutation/*.cpp)
add_library(warpfuzz_ptx STATIC ${sources})
target_link_libraries(warpfuzz_ptx PUBLIC warpfuzz_model PRIVATE PkgConfig::zstd PkgConfig::lz4 PkgConfig::elf)
