warpfuzz_add_property_binary(sample_properties SOURCES kernels.cu kernel_properties.cpp host_properties.cpp report_properties.cpp
                             maze.cu maze_properties.cpp)
# Its store through a null pointer must reach the hardware, in a build with sanitizers too.
set_source_files_properties(host_properties.cpp PROPERTIES COMPILE_OPTIONS "-g1;-fno-sanitize=null")

# The fixture that starts a program, for the tests of every folder.
add_library(test_program STATIC program.cpp)
target_include_directories(test_program PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(test_program PUBLIC warpfuzz_model GTest::gmock PRIVATE nlohmann_json::nlohmann_json)

warpfuzz_add_test(cli_test SOURCES commands_test.cpp line_coverage_test.cpp misbehaviour_test.cpp report_test.cpp
                                   campaign_test.cpp corpus_test.cpp survival_test.cpp usability_test.cpp
                  LIBRARIES test_program warpfuzz_reports nlohmann_json::nlohmann_json)
target_compile_definitions(cli_test PRIVATE SAMPLE_PROPERTIES="$<TARGET_FILE:sample_properties>")
add_dependencies(cli_test sample_properties)

# The README's example is compiled as it stands, and must print what the README shows.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md")
file(READ "${PROJECT_SOURCE_DIR}/README.md" readme)
string(REGEX MATCH "```cuda\n([^`]*)```\n\n```\n([^\n]*\n[^\n]*)" _ "${readme}")
set(headline "${CMAKE_MATCH_2}")
file(CONFIGURE OUTPUT twice.cu CONTENT "@CMAKE_MATCH_1@" @ONLY)
warpfuzz_add_property_binary(twice SOURCES "${CMAKE_CURRENT_BINARY_DIR}/twice.cu")
# As users' builds get it.
target_compile_options(twice PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-g1>)
add_test(NAME Readme.ExampleFailsAsShown COMMAND twice check --seed 1)
set_tests_properties(Readme.ExampleFailsAsShown PROPERTIES PASS_REGULAR_EXPRESSION "${headline}")
