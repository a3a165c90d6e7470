add_library(fuzzed_properties OBJECT properties.cpp ../cli/kernel_properties.cpp ../cli/kernels.cu)
target_link_libraries(fuzzed_properties PRIVATE warpfuzz::api warpfuzz_cuda_headers)
# Its store through a null pointer must reach the hardware, in a build with sanitizers too.
set_source_files_properties(properties.cpp PROPERTIES COMPILE_OPTIONS "-g1;-fno-sanitize=null")
warpfuzz_add_property_binary(fuzzed SOURCES launchers.cu LIBRARIES fuzzed_properties LIBFUZZER)

# The same, with the sanitizers on the launchers' host code. Clang has its own recipe, in fuzz/oss-fuzz.
set(sanitizers -fsanitize=address -fsanitize=signed-integer-overflow -fno-sanitize-recover=all)
list(TRANSFORM sanitizers PREPEND -Xcompiler= OUTPUT_VARIABLE host_flags)
add_executable(fuzzed_sanitized launchers.cu)
target_compile_options(fuzzed_sanitized PRIVATE ${host_flags} -Xcompiler=-g1)
target_link_options(fuzzed_sanitized PRIVATE ${sanitizers})
target_link_libraries(fuzzed_sanitized PRIVATE fuzzed_properties warpfuzz::libfuzzer_main)

# And with warpfuzz's own commands. Here UndefinedBehaviorSanitizer would go on after a report, as by default.
add_executable(checked_sanitized launchers.cu)
target_compile_options(checked_sanitized PRIVATE ${host_flags} -Xcompiler=-g1 -Xcompiler=-fsanitize-recover=undefined)
target_link_options(checked_sanitized PRIVATE ${sanitizers})
target_link_libraries(checked_sanitized PRIVATE fuzzed_properties warpfuzz::main)

warpfuzz_add_test(libfuzzer_test SOURCES libfuzzer_test.cpp sanitized_host_test.cpp LIBRARIES test_program warpfuzz_cases)
target_compile_definitions(libfuzzer_test PRIVATE
  SAMPLE_PROPERTIES="$<TARGET_FILE:fuzzed>" STOCK_BINARY="$<TARGET_FILE:fuzzed_libfuzzer>"
  SANITIZED_BINARY="$<TARGET_FILE:fuzzed_sanitized>" FAMILY_FUZZERS="$<TARGET_FILE_DIR:dense_fuzzer>"
  SANITIZED_COMMANDS="$<TARGET_FILE:checked_sanitized>" CORPUS="${PROJECT_SOURCE_DIR}/corpus")
add_dependencies(libfuzzer_test fuzzed fuzzed_libfuzzer fuzzed_sanitized checked_sanitized fuzzers)
