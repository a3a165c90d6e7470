# What the runtime does, apart from the exported functions.
add_library(warpfuzz_runtime_core OBJECT
  attributes.cpp call_stack.cpp captures.cpp context.cpp device.cpp device_models.cpp faults.cpp gpu_work.cpp
  graph.cpp graph_memory.cpp host_block.cpp host_functions.cpp host_watch.cpp launch_limits.cpp
  managed_ownership.cpp memory.cpp modules.cpp operation.cpp properties.cpp registry.cpp reporter.cpp
  stream_races.cpp streams.cpp sub_allocations.cpp symbolizer.cpp timelines.cpp transfers.cpp watched_thread.cpp)
set(runtime_libraries warpfuzz_common warpfuzz_cuda_headers warpfuzz_emulator warpfuzz_gpu Threads::Threads PkgConfig::dw)
target_link_libraries(warpfuzz_runtime_core PUBLIC ${runtime_libraries})

add_subdirectory(api)

# The CUDA runtime of a property or test binary, with the ABI of the toolkit that compiles it.
string(REGEX MATCH "^[0-9]+" cuda_major "${CMAKE_CUDA_COMPILER_VERSION}")
if(NOT TARGET warpfuzz_cuda_abi${cuda_major})
  message(FATAL_ERROR "warpfuzz needs CUDA 12 or 13, but nvcc is version ${CMAKE_CUDA_COMPILER_VERSION}")
endif()
foreach(major 12 13)
  # An installation serves users of either toolkit.
  set(library warpfuzz_runtime_for_other_cuda)
  if(major EQUAL cuda_major)
    set(library warpfuzz_runtime)
  endif()
  add_library(${library} STATIC
    $<TARGET_OBJECTS:warpfuzz_runtime_core> $<TARGET_OBJECTS:warpfuzz_cuda_api>
    $<TARGET_OBJECTS:warpfuzz_cuda_abi${major}> $<TARGET_OBJECTS:warpfuzz_cuda_refusals${major}>)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME warpfuzz_runtime_cuda${major})
  target_link_libraries(${library} PUBLIC ${runtime_libraries})
endforeach()
set_property(GLOBAL PROPERTY WARPFUZZ_CUDA_MAJOR ${cuda_major})
set_property(GLOBAL PROPERTY WARPFUZZ_RUNTIME_ARCHIVE "$<TARGET_FILE:warpfuzz_runtime>")
