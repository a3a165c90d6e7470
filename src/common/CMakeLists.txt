add_library(warpfuzz_common STATIC backend.cpp finding.cpp installation.cpp library_headers.cpp line_coverage.cpp)
target_include_directories(warpfuzz_common PUBLIC "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(warpfuzz_common PUBLIC fmt::fmt)
