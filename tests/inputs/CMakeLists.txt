warpfuzz_add_test(inputs_test SOURCES formats_test.cpp fit_test.cpp literal_cases_test.cpp LIBRARIES warpfuzz_drivers)

warpfuzz_add_test(replay_inputs_test SOURCES replay_inputs_test.cpp
                  LIBRARIES test_program warpfuzz_cases nlohmann_json::nlohmann_json)
target_compile_definitions(replay_inputs_test PRIVATE SAMPLE_PROPERTIES="$<TARGET_FILE:warpfuzz>")
add_dependencies(replay_inputs_test warpfuzz)
