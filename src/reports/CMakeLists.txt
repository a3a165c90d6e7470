file(GLOB sources CONFIGURE_DEPENDS *.cpp output/*.cpp records/*.cpp)
add_library(warpfuzz_reports STATIC ${sources})
target_link_libraries(warpfuzz_reports PUBLIC warpfuzz_common warpfuzz_formats PRIVATE nlohmann_json::nlohmann_json)
# Records are read and written a few times a run, and optimising that code takes long.
set_source_files_properties(records/pruning.cpp records/reader.cpp records/record_json.cpp records/writer.cpp
                            PROPERTIES COMPILE_OPTIONS -Og)

add_subdirectory(documents)
