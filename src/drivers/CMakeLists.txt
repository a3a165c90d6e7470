# What a property needs even with no workers.
add_library(warpfuzz_device STATIC device/buffers.cpp device/elf_sections.cpp device/linkage.cpp)
target_link_libraries(warpfuzz_device PUBLIC warpfuzz_cases warpfuzz_reports warpfuzz_runtime)

file(GLOB sources CONFIGURE_DEPENDS
     *.cpp campaign/*.cpp corpus/*.cpp execution/*.cpp minimize/*.cpp replay/*.cpp triage/*.cpp workers/*.cpp)
add_library(warpfuzz_drivers STATIC ${sources})
target_link_libraries(warpfuzz_drivers
  PUBLIC warpfuzz_device
  PRIVATE warpfuzz_cuda_headers rapidcheck LibFuzzer::NoMain Threads::Threads)

add_subdirectory(in_process)
add_subdirectory(run)
