add_library(warpfuzz_api INTERFACE)
add_library(warpfuzz::api ALIAS warpfuzz_api)
target_include_directories(warpfuzz_api INTERFACE "${PROJECT_SOURCE_DIR}/src/include")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_main STATIC ${sources})
add_library(warpfuzz::main ALIAS warpfuzz_main)
target_link_libraries(warpfuzz_main PUBLIC warpfuzz_api warpfuzz_cuda_headers PRIVATE warpfuzz_documents warpfuzz_drivers warpfuzz_replay_inputs warpfuzz_run CLI11::CLI11)
target_compile_definitions(warpfuzz_main PRIVATE WARPFUZZ_VERSION="${PROJECT_VERSION}")
# Parsing arguments takes no time to speak of, but optimising CLI11 does.
set_source_files_properties(option_list.cpp PROPERTIES COMPILE_OPTIONS -O0)

# The project that `init` writes is part of the program.
set(starter_files "")
foreach(file CMakeLists.txt.in properties.cpp saxpy.cu saxpy.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS starter/${file})
  file(READ starter/${file} text)
  string(REGEX REPLACE "\\.in$" "" name ${file})
  string(APPEND starter_files "{\"${name}\", R\"starter(${text})starter\"},")
endforeach()
configure_file(starter_files.cpp.in starter_files.cpp @ONLY)
target_sources(warpfuzz_main PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/starter_files.cpp")
