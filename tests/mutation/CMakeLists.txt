warpfuzz_add_property_binary(mutated_properties SOURCES kernels.cu NO_TEST)

warpfuzz_add_test(mutation_test SOURCES line_selection_test.cpp mutate_test.cpp uncompiled_kernels_test.cpp
                  LIBRARIES test_program warpfuzz_harness nlohmann_json::nlohmann_json)
target_compile_definitions(mutation_test PRIVATE SAMPLE_PROPERTIES="$<TARGET_FILE:mutated_properties>"
  KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu")
add_dependencies(mutation_test mutated_properties)
