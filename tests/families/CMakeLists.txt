warpfuzz_add_test(oracles_test SOURCES oracles_test.cpp tfhe_oracle_test.cpp LIBRARIES warpfuzz_oracles)

warpfuzz_add_test(kernels_test SOURCES dense_test.cpp bignum_test.cpp tfhe_test.cpp on_device.cpp
                  LIBRARIES warpfuzz_kernels warpfuzz_oracles warpfuzz_runtime)

warpfuzz_add_test(targets_test SOURCES targets_test.cpp LIBRARIES nlohmann_json::nlohmann_json)
target_compile_definitions(targets_test PRIVATE "WARPFUZZ_BINARY=\"$<TARGET_FILE:warpfuzz>\""
                                                "WARPFUZZ_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
add_dependencies(targets_test warpfuzz)

warpfuzz_add_test(sparse_test SOURCES sparse_test.cpp sparse_oracle_test.cpp on_device.cpp
                  LIBRARIES warpfuzz_kernels warpfuzz_oracles warpfuzz_runtime warpfuzz_ptx warpfuzz_reports)
target_compile_definitions(sparse_test PRIVATE "WARPFUZZ_KERNELS_LIBRARY=\"$<TARGET_FILE:warpfuzz_kernels>\"")

warpfuzz_add_test(plot_test SOURCES plot_test.cpp plot_oracle_test.cpp on_device.cpp
                  LIBRARIES warpfuzz_kernels warpfuzz_oracles warpfuzz_runtime)
