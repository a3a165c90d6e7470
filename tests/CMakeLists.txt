find_package(GTest REQUIRED)
include(GoogleTest)

# Test code is not worth the optimiser's time.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

# warpfuzz_add_test(NAME SOURCES file... [LIBRARIES target...]): a GoogleTest binary, a CTest test per case.
function(warpfuzz_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 600)
endfunction()

add_subdirectory(ptx)
add_subdirectory(emulator)
add_subdirectory(checks)
add_subdirectory(api)
add_subdirectory(instructions)
add_subdirectory(runtime)
add_subdirectory(reports)
add_subdirectory(cases)
add_subdirectory(harness)
add_subdirectory(cli)
add_subdirectory(families)
add_subdirectory(inputs)
add_subdirectory(limits)
add_subdirectory(minimize)
add_subdirectory(libfuzzer)
add_subdirectory(run)
add_subdirectory(gpu)
add_subdirectory(compatibility)
add_subdirectory(layers)
add_subdirectory(ci)
add_subdirectory(package)

speed_up_tests()
