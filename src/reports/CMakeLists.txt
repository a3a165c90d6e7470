add_library(warpfuzz_reports STATIC
  files.cpp finding_log.cpp json.cpp junit.cpp signature.cpp source_lines.cpp strings.cpp suppressions.cpp
  text.cpp)
target_link_libraries(warpfuzz_reports PUBLIC warpfuzz_common PRIVATE nlohmann_json::nlohmann_json)
