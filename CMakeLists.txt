cmake_minimum_required(VERSION 3.22)

# PTX alone is what the emulator runs, and leaving out machine code halves nvcc's time.
set(CMAKE_CUDA_ARCHITECTURES 80-virtual CACHE STRING "CUDA architectures of the built-in kernels")
project(warpfuzz VERSION 0.1.0 LANGUAGES CXX)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(EnableCuda)
include(CompilerSettings)
include(Dependencies)

add_subdirectory(src)
add_subdirectory(kernels)
add_subdirectory(oracles)
add_subdirectory(properties)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
