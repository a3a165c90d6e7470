# The driver is loaded at run time, so this needs the toolkit's headers and none of its libraries.
add_library(warpfuzz_gpu STATIC
  card.cpp device_timer.cpp driver.cpp edge_counters.cpp gpu.cpp guarded_memory.cpp jit.cpp
  modules.cpp queues.cpp regions.cpp survey.cpp sweeper.cpp transfers.cpp watchdog.cpp)
target_link_libraries(warpfuzz_gpu
  PUBLIC warpfuzz_common PRIVATE warpfuzz_ptx warpfuzz_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
