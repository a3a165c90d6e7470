set(images "")
function(add_image file)
  add_custom_command(OUTPUT ${file} DEPENDS kernels.ptx VERBATIM
    COMMAND "${CMAKE_CUDA_COMPILER}" ${ARGN} "${CMAKE_CURRENT_SOURCE_DIR}/kernels.ptx" -o ${file})
  set(images ${images} ${file} PARENT_SCOPE)
endfunction()
add_image(kernels.fatbin -fatbin -arch=sm_80)
add_image(with_ptx.cubin -cubin -arch=sm_90 -lineinfo)
add_image(with_ptx.fatbin -fatbin -gencode arch=compute_90,code=sm_90 -lineinfo)
add_image(plain.cubin -cubin -arch=sm_90)
configure_file(kernels.ptx kernels.ptx COPYONLY)
add_custom_target(driver_test_images DEPENDS ${images})

warpfuzz_add_test(driver_test
  SOURCES dependent_launch_test.cpp findings_test.cpp fixture.cpp like_hopper_test.cpp newer_cards_test.cpp
          textures_test.cpp ../runtime/fixture.cpp
  LIBRARIES runtime_test_kernels warpfuzz_runtime)
target_compile_definitions(driver_test PRIVATE DRIVER_IMAGES="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(driver_test driver_test_images)

# It asks the dynamic loader for libcuda.so.1, as a program that was linked with -lcuda does.
add_executable(driver_program program.cpp)
target_compile_options(driver_program PRIVATE -g1)
target_include_directories(driver_program PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_compile_definitions(driver_program PRIVATE DRIVER_IMAGES="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(driver_program
  PRIVATE warpfuzz_cuda_headers warpfuzz_cuda_driver "${WARPFUZZ_NVIDIA_SHARED_RUNTIME}" ${CMAKE_DL_LIBS})
add_dependencies(driver_program driver_test_images)

add_executable(driver_run_test run_test.cpp)
target_link_libraries(driver_run_test PRIVATE test_program GTest::gmock GTest::gtest_main)
target_compile_definitions(driver_run_test PRIVATE
  WARPFUZZ_PROGRAM="$<TARGET_FILE:warpfuzz>" DRIVER_PROGRAM="$<TARGET_FILE:driver_program>"
  EMULATED_DRIVER_FOLDER="$<TARGET_FILE_DIR:emulated_driver>")
add_dependencies(driver_run_test driver_program emulated_driver warpfuzz)
gtest_discover_tests(driver_run_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)

find_library(WARPFUZZ_NVRTC nvrtc HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES})
mark_as_advanced(WARPFUZZ_NVRTC)
if(WARPFUZZ_NVRTC)
  foreach(target driver_test driver_program driver_run_test)
    target_compile_definitions(${target} PRIVATE NVRTC_FILE="${WARPFUZZ_NVRTC}")
  endforeach()
  target_link_libraries(driver_test PRIVATE "${WARPFUZZ_NVRTC}")
  target_link_libraries(driver_program PRIVATE "${WARPFUZZ_NVRTC}")
endif()
