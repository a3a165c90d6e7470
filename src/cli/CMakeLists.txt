add_library(warpfuzz_api INTERFACE)
add_library(warpfuzz::api ALIAS warpfuzz_api)
target_include_directories(warpfuzz_api INTERFACE "${PROJECT_SOURCE_DIR}/src/include")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_main STATIC ${sources})
add_library(warpfuzz::main ALIAS warpfuzz_main)
target_link_libraries(warpfuzz_main PUBLIC warpfuzz_api warpfuzz_cuda_headers PRIVATE warpfuzz_documents warpfuzz_drivers warpfuzz_run CLI11::CLI11)
target_compile_definitions(warpfuzz_main PRIVATE WARPFUZZ_VERSION="${PROJECT_VERSION}")
# Parsing arguments takes no time to speak of, but optimising CLI11 does.
set_source_files_properties(option_list.cpp PROPERTIES COMPILE_OPTIONS -O0)

# warpfuzz_add_property_binary(NAME SOURCES file... [LIBRARIES target...] [CORPUS dir])
#
# An executable with warpfuzz's commands and the properties in SOURCES. Properties register themselves, so
# they belong in SOURCES or an OBJECT library: the linker would drop them from a static one. CORPUS is the
# default of --corpus, with a folder for each target.
function(warpfuzz_add_property_binary name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "CORPUS" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} warpfuzz::main)
  if(arg_CORPUS)
    get_filename_component(corpus "${arg_CORPUS}" ABSOLUTE)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}_corpus.cpp")
    file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT
         "extern \"C\" const char* warpfuzz_default_corpus() { return R\"path(@corpus@)path\"; }\n")
    target_sources(${name} PRIVATE "${source}")
  endif()
endfunction()
