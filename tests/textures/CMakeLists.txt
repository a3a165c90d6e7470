add_library(texture_observations OBJECT kernels.cu images.cpp observations.cpp)
target_include_directories(texture_observations PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(texture_observations PUBLIC warpfuzz_cuda_headers)
# Programs still call the copies that NVIDIA has deprecated.
target_compile_options(texture_observations PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-Wno-deprecated-declarations>)

warpfuzz_add_test(textures_test
  SOURCES findings_test.cpp hardware_test.cpp ../runtime/fixture.cpp
  LIBRARIES texture_observations warpfuzz_runtime)
target_compile_definitions(textures_test PRIVATE TEXTURE_RECORDING="${CMAKE_CURRENT_SOURCE_DIR}/recording.txt"
                           EMULATED_DRIVER="$<TARGET_FILE:emulated_driver>")
add_dependencies(textures_test emulated_driver)

add_executable(record_textures EXCLUDE_FROM_ALL recorder.cpp)
target_link_libraries(record_textures
  PRIVATE texture_observations "${WARPFUZZ_NVIDIA_RUNTIME}" Threads::Threads ${CMAKE_DL_LIBS} rt)
