file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_libfuzzer_main STATIC ${sources})
add_library(warpfuzz::libfuzzer_main ALIAS warpfuzz_libfuzzer_main)
target_link_libraries(warpfuzz_libfuzzer_main PUBLIC warpfuzz_api warpfuzz_cuda_headers PRIVATE warpfuzz_harness)
