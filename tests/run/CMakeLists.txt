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
add_run_program(run_stripped runtime_test_kernels "${WARPFUZZ_NVIDIA_RUNTIME}" -s)
add_run_program(run_without_ptx run_kernels_without_ptx "${shared_runtime}")
# An old-style RPATH is searched before LD_LIBRARY_PATH.
target_link_options(run_shared PRIVATE LINKER:--disable-new-dtags)
set_target_properties(run_shared PROPERTIES BUILD_RPATH "${nvidia_folder}")

function(add_run_plugin name)
  add_library(${name} MODULE $<TARGET_OBJECTS:run_modes> $<TARGET_OBJECTS:runtime_test_kernels>)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${name} PRIVATE ${ARGN} run_closed_library Threads::Threads ${CMAKE_DL_LIBS} rt)
endfunction()

add_run_plugin(run_plugin "${shared_runtime}")
add_run_plugin(run_static_plugin "${WARPFUZZ_NVIDIA_RUNTIME}")
add_run_plugin(run_stripped_plugin "${WARPFUZZ_NVIDIA_RUNTIME}" -s)
add_executable(run_plugin_host plugin_host.cpp)
target_link_libraries(run_plugin_host PRIVATE ${CMAKE_DL_LIBS})

add_library(nvrtc_mock MODULE mock_nvrtc.cpp)
target_link_libraries(nvrtc_mock PRIVATE ${CMAKE_DL_LIBS})

foreach(major 11 12)
  add_executable(run_cuda${major} mock_runtime.cpp)
  target_compile_definitions(run_cuda${major} PRIVATE MAJOR=${major})
  target_compile_options(run_cuda${major} PRIVATE -O0)
  target_link_libraries(run_cuda${major} PRIVATE ${CMAKE_DL_LIBS})
endforeach()

# An A100 has machine code here, but no PTX of its own.
warpfuzz_add_nvcc_program(run_as_built as_built.cu -rdc=true --default-stream per-thread
  -gencode arch=compute_75,code=compute_75 -gencode arch=compute_80,code=sm_80
  -gencode arch=compute_90,code=compute_90 -gencode arch=compute_90a,code=compute_90a)

warpfuzz_add_property_binary(huge_properties SOURCES huge_properties.cu NO_TEST)

# They share the fixture that starts a property binary.
target_sources(cli_test PRIVATE as_built_test.cpp huge_test.cpp run_test.cpp)
target_compile_definitions(cli_test PRIVATE RUN_PROGRAMS="$<TARGET_FILE_DIR:run_shared>"
  HUGE_PROPERTIES="$<TARGET_FILE:huge_properties>" AUDITOR="$<TARGET_FILE:warpfuzz_redirect>")
add_dependencies(cli_test huge_properties run_shared run_static run_without_ptx run_plugin run_plugin_host run_stripped
  run_static_plugin run_stripped_plugin run_cuda11 run_cuda12 nvrtc_mock run_as_built_by_nvcc)
