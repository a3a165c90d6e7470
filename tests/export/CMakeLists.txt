warpfuzz_add_property_binary(exported_properties SOURCES properties.cu NO_TEST)
warpfuzz_add_nvcc_program(exported_program program.cu -lineinfo)

list(JOIN plain_nvcc "' '" nvcc_words)
warpfuzz_add_test(export_test SOURCES export_test.cpp LIBRARIES test_program)
target_compile_definitions(export_test PRIVATE SAMPLE_PROPERTIES="$<TARGET_FILE:exported_properties>"
  WARPFUZZ_BINARY="$<TARGET_FILE:warpfuzz>" PROGRAM="${CMAKE_CURRENT_BINARY_DIR}/exported_program" NVCC="'${nvcc_words}'")
add_dependencies(export_test exported_properties exported_program_by_nvcc warpfuzz)
