file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_formats STATIC ${sources})
target_link_libraries(warpfuzz_formats PUBLIC warpfuzz_api warpfuzz_common)
