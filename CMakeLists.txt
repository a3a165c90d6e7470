cmake_minimum_required(VERSION 3.22)

set(version 0.1.0)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  # PTX alone is what the emulator runs, and leaving out machine code halves nvcc's time.
  set(CMAKE_CUDA_ARCHITECTURES 80-virtual CACHE STRING "CUDA architectures of the built-in kernels")
  project(warpfuzz VERSION ${version} LANGUAGES CXX)
else()
  # A parent with no version would take this one as its own.
  project(warpfuzz LANGUAGES CXX)
  set(PROJECT_VERSION ${version})
endif()

set(CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(EnableCuda)
include(CompilerSettings)
include(Dependencies)
include(PropertyBinary)
set_property(GLOBAL PROPERTY WARPFUZZ_HOME "${PROJECT_BINARY_DIR}")

if(NOT PROJECT_IS_TOP_LEVEL)
  include(Subproject)
  add_subdirectory(src EXCLUDE_FROM_ALL)
  add_subdirectory(oracles EXCLUDE_FROM_ALL)
  return()
endif()

add_subdirectory(src)
add_subdirectory(kernels)
add_subdirectory(oracles)
add_subdirectory(properties)
add_subdirectory(fuzz)
include(Package)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
