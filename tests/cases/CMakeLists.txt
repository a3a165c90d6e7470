warpfuzz_add_test(cases_test SOURCES engine_test.cpp generators_test.cpp sparse_test.cpp LIBRARIES warpfuzz_cases)
