add_library(emulated_driver MODULE emulated_card.cpp emulated_driver.cpp $<TARGET_OBJECTS:warpfuzz_cuda_attributes>)
target_include_directories(emulated_driver PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(emulated_driver PRIVATE warpfuzz_emulator warpfuzz_cuda_headers)
# A process that loads it has an emulator and CUDA functions of its own.
target_link_options(emulated_driver PRIVATE LINKER:-Bsymbolic LINKER:--exclude-libs,ALL)
set_target_properties(emulated_driver PROPERTIES
  PREFIX "" OUTPUT_NAME libcuda.so.1 SUFFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/emulated")

add_library(gpu_sample_kernels STATIC sample_kernels.cu)
add_library(gpu_linked_kernels STATIC linked_callee.cu linked_caller.cu)
foreach(kernels gpu_sample_kernels gpu_linked_kernels)
  target_include_directories(${kernels} PUBLIC "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${kernels} PUBLIC warpfuzz_cuda_headers)
  target_compile_options(${kernels} PRIVATE -UNDEBUG)
  # Machine code for one card, so that --machine-code has some to run there.
  set_target_properties(${kernels} PROPERTIES CUDA_ARCHITECTURES "75-virtual;90-real")
endforeach()
set_target_properties(gpu_linked_kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)

warpfuzz_add_property_binary(gpu_samples SOURCES sample_properties.cpp LIBRARIES gpu_sample_kernels gpu_linked_kernels)

add_executable(gpu_rate rate.cpp)
target_compile_options(gpu_rate PRIVATE -O2)
target_link_libraries(gpu_rate PRIVATE gpu_sample_kernels warpfuzz_runtime warpfuzz_ptx)

add_executable(gpu_program program.cpp)
target_link_libraries(gpu_program PRIVATE gpu_sample_kernels "${WARPFUZZ_NVIDIA_SHARED_RUNTIME}")

add_executable(gpu_test cards.cpp commands_test.cpp differential_test.cpp parts_test.cpp
               ../instructions/emulated.cpp)
target_link_libraries(gpu_test PRIVATE test_program gpu_sample_kernels instruction_forms warpfuzz_kernels warpfuzz_ptx warpfuzz_reports
                      warpfuzz_runtime nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
get_filename_component(toolkit_programs "${CMAKE_CUDA_COMPILER}" DIRECTORY)
find_program(WARPFUZZ_PTXAS ptxas HINTS "${toolkit_programs}" "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}/bin")
mark_as_advanced(WARPFUZZ_PTXAS)
target_compile_definitions(gpu_test PRIVATE SAMPLE_PROPERTIES="$<TARGET_FILE:gpu_samples>"
                           WARPFUZZ_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" WARPFUZZ_PTXAS="${WARPFUZZ_PTXAS}")
add_dependencies(gpu_test emulated_driver gpu_program gpu_rate gpu_samples warpfuzz)

set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
gtest_discover_tests(gpu_test TEST_FILTER "-Hardware/*" ${discovery} PROPERTIES TIMEOUT 600)
gtest_discover_tests(gpu_test TEST_FILTER "Hardware/*" ${discovery} PROPERTIES TIMEOUT 600 LABELS gpu)
