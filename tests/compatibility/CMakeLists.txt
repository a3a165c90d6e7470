# The samples were written by this program, so its properties and its kernel's text must stay as they are.
warpfuzz_add_property_binary(pinned_properties SOURCES pinned.cu)

warpfuzz_add_test(compatibility_test SOURCES generators_test.cpp interface_test.cpp stored_files_test.cpp twins_test.cpp
                  LIBRARIES test_program warpfuzz_cases warpfuzz_reports warpfuzz_cuda_headers
                            nlohmann_json::nlohmann_json)
target_compile_definitions(compatibility_test PRIVATE SAMPLE_PROPERTIES="$<TARGET_FILE:pinned_properties>"
                           TWINS="$<TARGET_FILE:twins>" MOVED_TWINS="$<TARGET_FILE:moved_twins>"
                           SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples" DOCS="${PROJECT_SOURCE_DIR}/docs")
add_dependencies(compatibility_test pinned_properties twins moved_twins)
