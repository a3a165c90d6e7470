file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_model STATIC ${sources})
target_link_libraries(warpfuzz_model PUBLIC warpfuzz_support)
