# It asks the dynamic loader for libcuda.so.1, so that on a GPU machine it records what the card gives.
add_executable(hopper_forms cluster_forms.cpp copy_forms.cpp forms.cpp product_forms.cpp)
target_include_directories(hopper_forms PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(hopper_forms PRIVATE warpfuzz_cuda_headers warpfuzz_cuda_driver fmt::fmt-header-only)

warpfuzz_add_test(recorded_forms_test SOURCES recorded_forms_test.cpp LIBRARIES test_program)
target_compile_definitions(recorded_forms_test PRIVATE
  WARPFUZZ_PROGRAM="$<TARGET_FILE:warpfuzz>" FORMS_PROGRAM="$<TARGET_FILE:hopper_forms>"
  RECORDINGS="${CMAKE_CURRENT_SOURCE_DIR}/recordings")
add_dependencies(recorded_forms_test hopper_forms warpfuzz)
