warpfuzz_add_test(emulator_test SOURCES coalesced_test.cpp emulator_test.cpp large_data_test.cpp names_test.cpp
                                        plain_order_test.cpp vector_code_test.cpp
                  LIBRARIES warpfuzz_emulator)
