add_library(warpfuzz_api INTERFACE)
add_library(warpfuzz::api ALIAS warpfuzz_api)
target_include_directories(warpfuzz_api INTERFACE "${PROJECT_SOURCE_DIR}/src/include")

# warpfuzz_add_property_binary(NAME SOURCES file... [LIBRARIES target...] [CORPUS dir])
#
# An executable with warpfuzz's commands and the properties in SOURCES. Properties register themselves, so
# they belong in SOURCES or an OBJECT library: the linker would drop them from a static one. CORPUS is the
# default of --corpus, with a folder for each target.
function(warpfuzz_add_property_binary name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "CORPUS" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} warpfuzz::api $<TARGET_NAME_IF_EXISTS:warpfuzz::main>)
endfunction()
