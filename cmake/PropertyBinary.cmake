# The one call that users make. It is installed, and works alike in a package, a build folder and a subproject.
# Whoever includes it sets these global properties:
#   WARPFUZZ_HOME             the installation's prefix, or warpfuzz's build folder
#   WARPFUZZ_RUNTIME_ARCHIVE  the library that holds the CUDA runtime's functions
#   WARPFUZZ_CUDA_MAJOR       the CUDA version whose binary interface that library has
include_guard(GLOBAL)
cmake_policy(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/DeviceCodeFlags.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/LibraryCopies.cmake")

# warpfuzz_add_property_binary(NAME SOURCES file... [LIBRARIES item...] [CORPUS dir] [ARCHITECTURES number...]
#                              [LIBFUZZER | OWN_MAIN] [NO_TEST | TEST_ARGUMENTS word...])
#
# An executable with warpfuzz's commands and the properties in SOURCES. docs/installing.md describes it.
function(warpfuzz_add_property_binary name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "LIBFUZZER;NO_TEST;OWN_MAIN" "CORPUS" "SOURCES;LIBRARIES;ARCHITECTURES;TEST_ARGUMENTS")
  _warpfuzz_check_call(${name})
  add_executable(${name} ${arg_SOURCES})
  if(arg_OWN_MAIN)
    target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} warpfuzz::in_process)
  else()
    target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} warpfuzz::main)
    list(PREPEND arg_TEST_ARGUMENTS check)
  endif()
  _warpfuzz_add_folders_source(${name} "${arg_CORPUS}")
  set_target_properties(${name} PROPERTIES WARPFUZZ_ARCHITECTURES "${arg_ARCHITECTURES}")
  if(arg_LIBFUZZER)
    # The objects that the binary compiles, and those that it is given.
    add_executable(${name}_libfuzzer $<TARGET_OBJECTS:${name}> "$<FILTER:$<TARGET_PROPERTY:${name},SOURCES>,INCLUDE,[.]o$>")
    add_dependencies(${name}_libfuzzer ${name})
    set_target_properties(${name} PROPERTIES WARPFUZZ_LIBFUZZER_BINARY ${name}_libfuzzer)
  endif()

  _warpfuzz_is_own(is_own ${name})
  if(NOT is_own AND NOT arg_NO_TEST)
    add_test(NAME ${name} COMMAND ${name} ${arg_TEST_ARGUMENTS})
    set_tests_properties(${name} PROPERTIES LABELS warpfuzz)
  endif()
  _warpfuzz_complete_later(${name} "${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()

# Reads the caller's arg_ variables.
function(_warpfuzz_check_call name)
  get_property(major GLOBAL PROPERTY WARPFUZZ_CUDA_MAJOR)
  set(problem "")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    set(problem "unknown arguments '${arg_UNPARSED_ARGUMENTS}'; files go after SOURCES and targets after LIBRARIES")
  elseif(NOT arg_SOURCES AND NOT arg_LIBRARIES)
    set(problem "SOURCES must name the file that holds the properties")
  elseif(arg_OWN_MAIN AND (arg_LIBFUZZER OR arg_CORPUS))
    set(problem "a program with OWN_MAIN has no commands, so it can have neither LIBFUZZER nor CORPUS")
  elseif(NOT "${arg_ARCHITECTURES};" MATCHES "^(([0-9]+[a-z]?)?;)+$")
    set(problem "ARCHITECTURES takes numbers such as 80 or 90a, not '${arg_ARCHITECTURES}'")
  elseif(NOT CMAKE_CUDA_COMPILER_LOADED OR NOT CMAKE_CXX_COMPILER_LOADED)
    set(problem "enable both languages first, as in project(... LANGUAGES CXX CUDA)")
  elseif(NOT CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA" OR NOT CMAKE_CUDA_COMPILER_VERSION MATCHES "^1[23]\\.")
    set(problem "it needs nvcc 12 or 13, not ${CMAKE_CUDA_COMPILER_ID} ${CMAKE_CUDA_COMPILER_VERSION}")
  elseif(NOT CMAKE_CUDA_COMPILER_VERSION MATCHES "^${major}\\.")
    set(problem "enable CUDA before find_package(warpfuzz), which chooses its library by nvcc's version")
  endif()
  if(problem)
    message(FATAL_ERROR "warpfuzz_add_property_binary(${name}): ${problem}")
  endif()
endfunction()

# Tells the program where warpfuzz's stand-in libraries are, and its own corpus.
function(_warpfuzz_add_folders_source name corpus)
  get_property(home GLOBAL PROPERTY WARPFUZZ_HOME)
  if(corpus)
    get_filename_component(corpus "${corpus}" ABSOLUTE)
  endif()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}_folders.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
extern "C" const char* warpfuzz_home();
extern "C" const char* warpfuzz_default_corpus();
const char* warpfuzz_home() { return R"path(@home@)path"; }
const char* warpfuzz_default_corpus() { return R"path(@corpus@)path"; }
]])
  target_sources(${name} PRIVATE "${source}")
endfunction()

# The rest waits for the end of a directory, so that it sees what is added to the binary and its libraries after the call.
function(_warpfuzz_complete_later name directory)
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY \"\${directory}\" CALL _warpfuzz_complete ${name})")
endfunction()

# What the binary links, and the object libraries in its sources.
function(_warpfuzz_items_used result name)
  _warpfuzz_property(items ${name} LINK_LIBRARIES)
  _warpfuzz_property(sources ${name} SOURCES)
  string(REGEX MATCHALL "TARGET_OBJECTS:[^$<>;]+" objects "${sources}")
  list(TRANSFORM objects REPLACE "^TARGET_OBJECTS:" "")
  list(APPEND items ${objects})
  set(${result} "${items}" PARENT_SCOPE)
endfunction()

function(_warpfuzz_complete name)
  _warpfuzz_items_used(items ${name})
  _warpfuzz_is_own(is_own ${name})
  if(NOT is_own)
    get_directory_property(parent PARENT_DIRECTORY)
    if(parent)
      get_directory_property(parent_has_cuda DIRECTORY "${parent}" DEFINITION CMAKE_CUDA_COMPILER_LOADED)
    endif()
    foreach(item IN LISTS items)
      # A directory that comes later may define it.
      if(parent AND parent_has_cuda AND item MATCHES "^[A-Za-z_][A-Za-z0-9_.:+-]*$" AND NOT TARGET ${item})
        _warpfuzz_complete_later(${name} "${parent}")
        return()
      endif()
    endforeach()
    _warpfuzz_adapt_binary(${name} "${items}")
  endif()
  get_target_property(stock ${name} WARPFUZZ_LIBFUZZER_BINARY)
  if(stock)
    _warpfuzz_link_like(${stock} ${name})
  endif()
endfunction()

function(_warpfuzz_adapt_binary name items)
  _warpfuzz_property(wanted ${name} WARPFUZZ_ARCHITECTURES)
  _warpfuzz_property(linked ${name} LINK_LIBRARIES)
  _warpfuzz_substitute_copies(new_items "${linked}" "${wanted}")
  _warpfuzz_substitute_objects(${name} "${wanted}")
  _warpfuzz_libraries_with_cuda(libraries "${items}")
  foreach(library IN LISTS libraries)
    _warpfuzz_copy_library(copy ${library} "${wanted}")
    _warpfuzz_see_inside(${name} ${copy})
    _warpfuzz_property(architectures ${copy} CUDA_ARCHITECTURES)
    list(APPEND from_libraries ${architectures})
  endforeach()
  if(NOT wanted)
    set(wanted "${from_libraries}")
  endif()
  _warpfuzz_compile_for_emulator(${name} ${name} "${wanted}")
  target_compile_features(${name} PRIVATE cxx_std_17 cuda_std_17)

  # With all of warpfuzz's runtime linked first, and exported, no call can reach one of NVIDIA's that a prebuilt
  # library brings along.
  get_property(runtime GLOBAL PROPERTY WARPFUZZ_RUNTIME_ARCHIVE)
  set_target_properties(${name} PROPERTIES
    LINK_LIBRARIES "-Wl,--whole-archive;${runtime};-Wl,--no-whole-archive;${new_items}")
  target_link_options(${name} PRIVATE
    "$<HOST_LINK:LINKER:--dynamic-list=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/runtime-symbols.list>"
    # NVIDIA's device runtime serves only dynamic parallelism, and needs its host runtime.
    "$<DEVICE_LINK:-cudadevrt=none>")
endfunction()

function(_warpfuzz_substitute_objects name wanted)
  _warpfuzz_property(sources ${name} SOURCES)
  set_property(TARGET ${name} PROPERTY SOURCES "")
  foreach(source IN LISTS sources)
    if(source MATCHES "TARGET_OBJECTS")
      _warpfuzz_substitute_copies(source "${source}" "${wanted}")
    endif()
    set_property(TARGET ${name} APPEND PROPERTY SOURCES "${source}")
  endforeach()
endfunction()

# Properties often test what a library keeps to itself, so they get its private include folders and definitions too.
function(_warpfuzz_see_inside name copy)
  get_target_property(type ${copy} TYPE)
  if(NOT type STREQUAL "INTERFACE_LIBRARY")
    target_include_directories(${name} PRIVATE "$<TARGET_PROPERTY:${copy},INCLUDE_DIRECTORIES>")
    target_compile_definitions(${name} PRIVATE "$<TARGET_PROPERTY:${copy},COMPILE_DEFINITIONS>")
  endif()
endfunction()

# The same link items, but without the INTERFACE_SOURCES of the user's libraries, which are compiled already.
function(_warpfuzz_without_shared_sources result stock items)
  set(new_items "")
  foreach(item IN LISTS items)
    _warpfuzz_users_library(library "${item}")
    if(library)
      get_target_property(type ${library} TYPE)
    endif()
    # An object library's objects go only to what links it directly.
    if(library AND NOT type STREQUAL "OBJECT_LIBRARY")
      set(item ${stock}_links_${library})
      if(NOT TARGET ${item})
        add_library(${item} INTERFACE)
        target_link_libraries(${item} INTERFACE "$<LINK_ONLY:${library}>")
      endif()
    endif()
    list(APPEND new_items "${item}")
  endforeach()
  set(${result} "${new_items}" PARENT_SCOPE)
endfunction()

function(_warpfuzz_link_like stock name)
  _warpfuzz_copy_properties(${stock} ${name} LINK_OPTIONS LINK_DIRECTORIES LINK_FLAGS CUDA_ARCHITECTURES
                            CUDA_RUNTIME_LIBRARY CUDA_SEPARABLE_COMPILATION CUDA_RESOLVE_DEVICE_SYMBOLS)
  _warpfuzz_property(items ${name} LINK_LIBRARIES)
  list(TRANSFORM items REPLACE "^warpfuzz::main$" "warpfuzz::libfuzzer_main")
  _warpfuzz_without_shared_sources(items ${stock} "${items}")
  set_target_properties(${stock} PROPERTIES LINK_LIBRARIES "${items}" LINKER_LANGUAGE CXX)
  get_target_property(separable ${name} CUDA_SEPARABLE_COMPILATION)
  if(separable)
    set_target_properties(${stock} PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS ON)
  endif()
endfunction()
