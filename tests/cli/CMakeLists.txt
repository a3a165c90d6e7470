warpfuzz_add_property_binary(sample_properties SOURCES kernels.cu kernel_properties.cpp host_properties.cpp)
set_source_files_properties(host_properties.cpp PROPERTIES COMPILE_OPTIONS -g1)

warpfuzz_add_test(cli_test SOURCES commands_test.cpp misbehaviour_test.cpp program.cpp
                  LIBRARIES warpfuzz_reports nlohmann_json::nlohmann_json)
target_compile_definitions(cli_test PRIVATE SAMPLE_PROPERTIES="$<TARGET_FILE:sample_properties>")
add_dependencies(cli_test sample_properties)
