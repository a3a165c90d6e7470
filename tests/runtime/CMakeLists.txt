add_library(runtime_test_kernels OBJECT kernels.cu)
target_include_directories(runtime_test_kernels PUBLIC "${PROJECT_SOURCE_DIR}/tests")

warpfuzz_add_test(runtime_test
  SOURCES api_test.cpp findings_test.cpp fixture.cpp graph_test.cpp host_access_test.cpp host_function_test.cpp
          scale_test.cpp devices_test.cpp overlap_test.cpp rules_test.cpp waits_test.cpp scattered_race_test.cpp
          stream_race_test.cpp sub_allocations_test.cpp
  LIBRARIES runtime_test_kernels warpfuzz_runtime)
# Findings are checked for their host source lines.
set_source_files_properties(findings_test.cpp host_access_test.cpp sub_allocations_test.cpp PROPERTIES COMPILE_OPTIONS -g1)
