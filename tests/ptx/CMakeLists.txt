warpfuzz_add_test(ptx_test SOURCES ptx_test.cpp LIBRARIES warpfuzz_ptx PkgConfig::zstd PkgConfig::lz4)
