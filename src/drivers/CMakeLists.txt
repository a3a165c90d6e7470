file(GLOB sources CONFIGURE_DEPENDS *.cpp campaign/*.cpp corpus/*.cpp)
# What a property needs even with no workers.
set(device_sources "${CMAKE_CURRENT_SOURCE_DIR}/device_buffers.cpp" "${CMAKE_CURRENT_SOURCE_DIR}/linkage.cpp")
list(REMOVE_ITEM sources ${device_sources})
add_library(warpfuzz_device STATIC ${device_sources})
target_link_libraries(warpfuzz_device PUBLIC warpfuzz_cases warpfuzz_runtime)

add_library(warpfuzz_drivers STATIC ${sources})
target_link_libraries(warpfuzz_drivers
  PUBLIC warpfuzz_device
  PRIVATE warpfuzz_cuda_headers rapidcheck LibFuzzer::NoMain Threads::Threads)

add_subdirectory(in_process)
add_subdirectory(run)
