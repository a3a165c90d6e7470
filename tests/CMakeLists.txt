find_package(GTest REQUIRED)
include(GoogleTest)

# Test code is not worth the optimiser's time.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

# warpfuzz_add_test(NAME SOURCES file... [LIBRARIES target...]): a GoogleTest binary, a CTest test per case.
function(warpfuzz_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 600)
endfunction()

# The programs that are built as a user's would be link NVIDIA's runtime. Stand-ins that were built with a sanitizer
# need it in the program too.
find_library(WARPFUZZ_NVIDIA_SHARED_RUNTIME cudart REQUIRED HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES})
mark_as_advanced(WARPFUZZ_NVIDIA_SHARED_RUNTIME)
get_filename_component(nvidia_folder "${WARPFUZZ_NVIDIA_SHARED_RUNTIME}" DIRECTORY)
string(REGEX MATCHALL "-fsanitize=[a-z]+" host_options "${CMAKE_EXE_LINKER_FLAGS}")
list(TRANSFORM host_options PREPEND -Xcompiler=)
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND host_options "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
endif()
set(plain_nvcc "${CMAKE_CUDA_COMPILER}" ${host_options} "-L${nvidia_folder}")

# warpfuzz_add_nvcc_program(NAME SOURCE [OPTION...]): the target NAME_by_nvcc, which is one call of nvcc.
function(warpfuzz_add_nvcc_program name source)
  add_custom_command(OUTPUT ${name} DEPENDS ${source} VERBATIM
    COMMAND ${plain_nvcc} -Werror all-warnings ${ARGN} "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o ${name})
  add_custom_target(${name}_by_nvcc DEPENDS ${name})
endfunction()

add_subdirectory(ptx)
add_subdirectory(emulator)
add_subdirectory(checks)
add_subdirectory(api)
add_subdirectory(instructions)
add_subdirectory(runtime)
add_subdirectory(textures)
add_subdirectory(reports)
add_subdirectory(cases)
add_subdirectory(harness)
add_subdirectory(cli)
add_subdirectory(search)
add_subdirectory(mutation)
add_subdirectory(export)
add_subdirectory(families)
add_subdirectory(inputs)
add_subdirectory(limits)
add_subdirectory(minimize)
add_subdirectory(libfuzzer)
add_subdirectory(run)
add_subdirectory(libraries)
add_subdirectory(exit_status)
add_subdirectory(gpu)
add_subdirectory(driver)
add_subdirectory(hopper)
add_subdirectory(python)
add_subdirectory(compatibility)
add_subdirectory(layers)
add_subdirectory(ci)
add_subdirectory(package)

speed_up_tests()
