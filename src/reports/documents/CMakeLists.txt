set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.css page.js)
file(READ page.css page_style)
file(READ page.js page_script)
configure_file(page_assets.cpp.in page_assets.cpp @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_documents STATIC ${sources} "${CMAKE_CURRENT_BINARY_DIR}/page_assets.cpp")
target_link_libraries(warpfuzz_documents PUBLIC warpfuzz_reports PRIVATE nlohmann_json::nlohmann_json)
compile_as_cold(warpfuzz_documents)
