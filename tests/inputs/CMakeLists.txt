warpfuzz_add_test(inputs_test SOURCES formats_test.cpp fit_test.cpp literal_cases_test.cpp LIBRARIES warpfuzz_harness)

warpfuzz_add_test(archives_test SOURCES archives_test.cpp scipy_sparse_test.cpp
                  LIBRARIES warpfuzz_archives PkgConfig::archive)
warpfuzz_add_test(without_libarchive_test
                  SOURCES without_libarchive_test.cpp "${PROJECT_SOURCE_DIR}/src/formats/archives/without_libarchive.cpp"
                  LIBRARIES warpfuzz_formats)

warpfuzz_add_test(replay_inputs_test SOURCES replay_inputs_test.cpp
                  LIBRARIES test_program warpfuzz_cases nlohmann_json::nlohmann_json PkgConfig::archive)
target_compile_definitions(replay_inputs_test PRIVATE SAMPLE_PROPERTIES="$<TARGET_FILE:warpfuzz>")
add_dependencies(replay_inputs_test warpfuzz)
