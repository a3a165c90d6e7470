# Every reproducer starts with this text.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS prelude.cuh)
file(READ prelude.cuh prelude)
configure_file(prelude.cpp.in prelude.cpp @ONLY)

add_library(warpfuzz_export STATIC
  data_text.cpp expectation.cpp exporter.cpp steps_text.cpp "${CMAKE_CURRENT_BINARY_DIR}/prelude.cpp")
target_link_libraries(warpfuzz_export PUBLIC warpfuzz_backend warpfuzz_reports)
compile_as_cold(warpfuzz_export)
