warpfuzz_add_property_binary(threshold_properties SOURCES thresholds.cu NO_TEST)

warpfuzz_add_nvcc_program(blur blur.cu -lineinfo -g)

warpfuzz_add_test(search_test SOURCES thresholds_test.cpp whole_program_test.cpp LIBRARIES test_program)
target_compile_definitions(search_test PRIVATE SAMPLE_PROPERTIES="$<TARGET_FILE:threshold_properties>"
  BLUR="${CMAKE_CURRENT_BINARY_DIR}/blur" WARPFUZZ_BINARY="$<TARGET_FILE:warpfuzz>")
add_dependencies(search_test threshold_properties blur_by_nvcc warpfuzz)
