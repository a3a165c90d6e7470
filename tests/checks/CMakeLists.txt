add_library(checks_test_runner OBJECT scenarios_test.cpp)
target_link_libraries(checks_test_runner PUBLIC warpfuzz_runtime GTest::gmock)

# The same kernels must get the same verdicts when they are optimised and when they are built for debugging.
foreach(build optimised debug)
  add_library(${build}_scenarios OBJECT
    addresses.cu data_races.cu hangs.cu index_overflow.cu libraries.cu sync_misuse.cu uninitialized.cu)
  add_library(${build}_hopper_scenarios OBJECT hopper.cu)
  set_target_properties(${build}_scenarios PROPERTIES CUDA_ARCHITECTURES 90-virtual)
  set_target_properties(${build}_hopper_scenarios PROPERTIES CUDA_ARCHITECTURES 90a-virtual)
  add_executable(checks_${build}_test $<TARGET_OBJECTS:${build}_scenarios> $<TARGET_OBJECTS:${build}_hopper_scenarios>)
  target_link_libraries(checks_${build}_test PRIVATE checks_test_runner GTest::gtest_main)
  gtest_discover_tests(checks_${build}_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_PREFIX "${build}.")
endforeach()

get_target_property(options debug_scenarios COMPILE_OPTIONS)
string(REPLACE "-lineinfo" "-G" options "${options}")
set_target_properties(debug_scenarios debug_hopper_scenarios PROPERTIES COMPILE_OPTIONS "${options}")
