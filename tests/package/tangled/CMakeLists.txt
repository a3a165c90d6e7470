# A project that is set up in every way that warpfuzz has to undo or carry over.
cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 80-real)
project(tangled LANGUAGES CXX CUDA)

enable_testing()
# It comes before the libraries that it tests.
if(WITH_PROPERTIES)
  add_subdirectory(tests)
endif()
add_subdirectory(kernels)
add_subdirectory(maths)
target_compile_definitions(filters PRIVATE FROM_ELSEWHERE=1)
