warpfuzz_add_test(families_test
  SOURCES bignum_test.cpp dense_test.cpp on_device.cpp oracles_test.cpp plot_oracle_test.cpp plot_test.cpp
          sparse_oracle_test.cpp sparse_test.cpp targets_test.cpp tfhe_oracle_test.cpp tfhe_test.cpp
  LIBRARIES warpfuzz_kernels warpfuzz_oracles warpfuzz_runtime warpfuzz_ptx warpfuzz_reports nlohmann_json::nlohmann_json)
set_source_files_properties(sparse_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "WARPFUZZ_KERNELS_LIBRARY=\"$<TARGET_FILE:warpfuzz_kernels>\"")
set_source_files_properties(targets_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "WARPFUZZ_BINARY=\"$<TARGET_FILE:warpfuzz>\";WARPFUZZ_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
add_dependencies(families_test warpfuzz)
