warpfuzz_add_test(limits_test
  SOURCES bench.cpp file_limits_test.cpp kernel_limits_test.cpp wild_kernels_test.cpp
  LIBRARIES test_program warpfuzz_emulator warpfuzz_ptx PkgConfig::zstd)
target_compile_definitions(limits_test PRIVATE SAMPLE_PROPERTIES="$<TARGET_FILE:warpfuzz>")
add_dependencies(limits_test warpfuzz)
