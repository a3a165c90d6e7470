warpfuzz_add_test(emulator_test SOURCES emulator_test.cpp large_data_test.cpp names_test.cpp reference_checker_test.cpp
                                        repeats_test.cpp sampling_test.cpp store_targets_test.cpp vector_code_test.cpp
                  LIBRARIES warpfuzz_emulator)
list(GET CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES 0 toolkit_headers)
target_compile_definitions(emulator_test PRIVATE TOOLKIT_HEADER="${toolkit_headers}/cuda_runtime.h")
