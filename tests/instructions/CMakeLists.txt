add_library(instruction_forms STATIC forms.cpp operands.cpp recording.cpp)
target_include_directories(instruction_forms PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(instruction_forms PUBLIC fmt::fmt)

add_executable(record_instructions EXCLUDE_FROM_ALL recorder.cpp)
target_link_libraries(record_instructions PRIVATE instruction_forms ${CMAKE_DL_LIBS})

warpfuzz_add_test(instructions_test SOURCES decoding_test.cpp emulated.cpp hardware_test.cpp matrix_checks_test.cpp
                  LIBRARIES instruction_forms warpfuzz_emulator)
target_compile_definitions(instructions_test PRIVATE WARPFUZZ_INSTRUCTION_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")

add_test(NAME Instructions.WithoutAvx2 COMMAND instructions_test)
set_tests_properties(Instructions.WithoutAvx2 PROPERTIES ENVIRONMENT WARPFUZZ_NO_AVX2=1 TIMEOUT 600)
