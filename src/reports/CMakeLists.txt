file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_reports STATIC ${sources})
target_link_libraries(warpfuzz_reports PUBLIC warpfuzz_common PRIVATE nlohmann_json::nlohmann_json)
