file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_common STATIC ${sources})
target_include_directories(warpfuzz_common PUBLIC "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(warpfuzz_common PUBLIC fmt::fmt)
