file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_support STATIC ${sources})
target_include_directories(warpfuzz_support PUBLIC "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(warpfuzz_support PUBLIC fmt::fmt)
