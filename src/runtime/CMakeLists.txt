# What the runtime does, apart from the exported functions.
add_library(warpfuzz_runtime_core OBJECT
  context.cpp device.cpp gpu_work.cpp reporter.cpp stack_overflow.cpp
  checks/faults.cpp checks/host_watch.cpp checks/managed_ownership.cpp checks/operation.cpp checks/stream_races.cpp
  host_frames/call_stack.cpp host_frames/symbolizer.cpp host_frames/throw_site.cpp
  memory/graph_memory.cpp memory/host_arena.cpp memory/host_block.cpp memory/memory.cpp memory/sub_allocations.cpp
  memory/transfers.cpp
  model/attributes.cpp model/device_models.cpp model/device_properties.cpp model/launch_limits.cpp
  modules/modules.cpp modules/registry.cpp modules/unlaunched_kernels.cpp
  streams/captures.cpp streams/clock.cpp streams/graph.cpp streams/host_functions.cpp streams/streams.cpp
  streams/timelines.cpp streams/watched_thread.cpp)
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
