file(GLOB sources CONFIGURE_DEPENDS *.cpp campaign/*.cpp corpus/*.cpp)
add_library(warpfuzz_drivers STATIC ${sources})
target_link_libraries(warpfuzz_drivers
  PUBLIC warpfuzz_cases warpfuzz_runtime
  PRIVATE warpfuzz_cuda_headers rapidcheck LibFuzzer::NoMain Threads::Threads)

add_subdirectory(run)
