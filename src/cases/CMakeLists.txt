file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_cases STATIC ${sources})
target_link_libraries(warpfuzz_cases PUBLIC warpfuzz_api warpfuzz_model warpfuzz_formats)
