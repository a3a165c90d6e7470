# What ci/bench runs. None of it is in the default build.
add_custom_target(benchmarks)

# These link NVIDIA's runtime, so that one binary runs under `warpfuzz run` and under compute-sanitizer.
foreach(program everyday workloads patterns)
  add_executable(${program} ${program}.cu)
  set_target_properties(${program} PROPERTIES CUDA_RUNTIME_LIBRARY Shared CUDA_ARCHITECTURES 80)
  add_dependencies(benchmarks ${program})
endforeach()
# The host's loops are the scalar baseline.
foreach(program everyday workloads)
  target_compile_options(${program} PRIVATE -Xcompiler=-fno-tree-vectorize)
endforeach()

warpfuzz_add_property_binary(two_constants SOURCES two_constants.cu NO_TEST)
add_dependencies(benchmarks two_constants warpfuzz)

find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  add_executable(small_opencl small_opencl.cpp)
  target_link_libraries(small_opencl PRIVATE OpenCL::OpenCL)
  add_dependencies(benchmarks small_opencl)
endif()
