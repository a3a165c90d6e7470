add_library(buggy_properties OBJECT properties.cpp)
target_link_libraries(buggy_properties PRIVATE warpfuzz::main)
target_compile_options(buggy_properties PRIVATE -g1)
warpfuzz_add_property_binary(buggy SOURCES kernels.cu LIBRARIES buggy_properties)

# A second build of the same kernels, in which every line has moved, and not all by as much.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels.cu)
file(READ kernels.cu kernels)
string(REPLACE "{\n" "{\n\n    // Moved.\n    " kernels "${kernels}")
file(CONFIGURE OUTPUT moved_kernels.cu CONTENT "@kernels@" @ONLY)
warpfuzz_add_property_binary(buggy_moved SOURCES "${CMAKE_CURRENT_BINARY_DIR}/moved_kernels.cu" LIBRARIES buggy_properties)
target_include_directories(buggy_moved PRIVATE .)

warpfuzz_add_test(minimize_test SOURCES minimize_test.cpp minima_test.cpp grouping_test.cpp
                  LIBRARIES test_program warpfuzz_cases warpfuzz_reports nlohmann_json::nlohmann_json)
target_compile_definitions(minimize_test PRIVATE SAMPLE_PROPERTIES="$<TARGET_FILE:buggy>"
                           MOVED_PROPERTIES="$<TARGET_FILE:buggy_moved>" WARPFUZZ_BINARY="$<TARGET_FILE:warpfuzz>")
add_dependencies(minimize_test buggy buggy_moved warpfuzz)
