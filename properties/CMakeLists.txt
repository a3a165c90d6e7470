file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_properties OBJECT ${sources})
target_link_libraries(warpfuzz_properties PUBLIC warpfuzz::api warpfuzz_kernels warpfuzz_oracles fmt::fmt)

warpfuzz_add_property_binary(warpfuzz LIBRARIES warpfuzz_properties CORPUS "${PROJECT_SOURCE_DIR}/corpus")
set_target_properties(warpfuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
