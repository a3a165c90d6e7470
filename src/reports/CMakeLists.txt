file(GLOB sources CONFIGURE_DEPENDS *.cpp output/*.cpp records/*.cpp)
add_library(warpfuzz_reports STATIC ${sources})
target_link_libraries(warpfuzz_reports PUBLIC warpfuzz_model warpfuzz_formats PRIVATE nlohmann_json::nlohmann_json)
compile_as_cold(warpfuzz_reports)

add_subdirectory(documents)
