# The programs here link NVIDIA's runtime, as a user's would.
find_library(WARPFUZZ_NVIDIA_SHARED_RUNTIME cudart REQUIRED HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES})
mark_as_advanced(WARPFUZZ_NVIDIA_SHARED_RUNTIME)
set(shared_runtime "${WARPFUZZ_NVIDIA_SHARED_RUNTIME}")

add_library(run_modes OBJECT modes.cpp)
target_compile_options(run_modes PRIVATE -g1)
target_link_libraries(run_modes PUBLIC runtime_test_kernels warpfuzz_cuda_headers ${CMAKE_DL_LIBS})

add_library(run_kernels_without_ptx OBJECT ../runtime/kernels.cu)
target_include_directories(run_kernels_without_ptx PRIVATE "${PROJECT_SOURCE_DIR}/tests")
set_target_properties(run_kernels_without_ptx PROPERTIES CUDA_ARCHITECTURES 80-real)

add_library(run_closed_library SHARED closed_library.cpp)
set_target_properties(run_closed_library PROPERTIES OUTPUT_NAME cublas_mock)
target_link_libraries(run_closed_library PRIVATE ${CMAKE_DL_LIBS})

function(add_run_program name kernels)
  add_executable(${name} $<TARGET_OBJECTS:run_modes> $<TARGET_OBJECTS:${kernels}>)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${name} PRIVATE ${ARGN} run_closed_library Threads::Threads ${CMAKE_DL_LIBS} rt)
endfunction()

add_run_program(run_shared runtime_test_kernels "${shared_runtime}")
add_run_program(run_static runtime_test_kernels "${WARPFUZZ_NVIDIA_RUNTIME}")
add_run_program(run_without_ptx run_kernels_without_ptx "${shared_runtime}")
# An old-style RPATH is searched before LD_LIBRARY_PATH.
get_filename_component(nvidia_folder "${shared_runtime}" DIRECTORY)
target_link_options(run_shared PRIVATE LINKER:--disable-new-dtags)
set_target_properties(run_shared PROPERTIES BUILD_RPATH "${nvidia_folder}")

add_library(run_plugin MODULE $<TARGET_OBJECTS:run_modes> $<TARGET_OBJECTS:runtime_test_kernels>)
set_target_properties(run_plugin PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(run_plugin PRIVATE "${shared_runtime}" run_closed_library ${CMAKE_DL_LIBS})
add_executable(run_plugin_host plugin_host.cpp)
target_link_libraries(run_plugin_host PRIVATE ${CMAKE_DL_LIBS})

# They share the fixture that starts a property binary.
target_sources(cli_test PRIVATE run_test.cpp)
target_compile_definitions(cli_test PRIVATE RUN_PROGRAMS="$<TARGET_FILE_DIR:run_shared>")
add_dependencies(cli_test run_shared run_static run_without_ptx run_plugin run_plugin_host)
