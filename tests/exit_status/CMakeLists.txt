# These tests hold the rule that exit 0 means checked work, and that no bug hides another.
add_library(exit_status_kernels OBJECT kernels.cu)
target_include_directories(exit_status_kernels PRIVATE include)

warpfuzz_add_property_binary(unchecked_properties SOURCES properties.cpp LIBRARIES exit_status_kernels LIBFUZZER)
warpfuzz_add_property_binary(watched_suite OWN_MAIN SOURCES watched_suite.cpp LIBRARIES exit_status_kernels GTest::gtest)

# The second binary stands for the first after an edit that only moves its lines.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS twins.cu)
file(READ twins.cu twins)
string(REPLACE "\n}\n" "\n}\n\n\n" twins "${twins}")
file(CONFIGURE OUTPUT moved/twins.cu CONTENT "@twins@" @ONLY)
warpfuzz_add_property_binary(twins SOURCES twins.cu)
warpfuzz_add_property_binary(moved_twins SOURCES "${CMAKE_CURRENT_BINARY_DIR}/moved/twins.cu")
# A user's property binary gets these flags from warpfuzz_add_property_binary.
foreach(target twins moved_twins)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-g1,-fno-optimize-sibling-calls>")
endforeach()

# These two link NVIDIA's runtime, as the programs that users give to `run` do.
foreach(name steps death_suite)
  add_executable(${name} ${name}.cpp)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${name} PRIVATE exit_status_kernels warpfuzz_cuda_headers "${WARPFUZZ_NVIDIA_SHARED_RUNTIME}"
                                        Threads::Threads)
endforeach()
target_compile_options(death_suite PRIVATE -g1)
target_link_libraries(death_suite PRIVATE GTest::gtest_main)

warpfuzz_add_test(exit_status_test SOURCES lost_findings_test.cpp run_test.cpp search_test.cpp twins_test.cpp
                  LIBRARIES test_program warpfuzz_reports nlohmann_json::nlohmann_json)
target_compile_definitions(exit_status_test PRIVATE SAMPLE_PROPERTIES="$<TARGET_FILE:unchecked_properties>"
                           PROGRAMS="$<TARGET_FILE_DIR:steps>")
add_dependencies(exit_status_test unchecked_properties unchecked_properties_libfuzzer watched_suite twins moved_twins
                 steps death_suite)
