# What a property needs even with no workers.
add_library(warpfuzz_device STATIC device/buffers.cpp device/elf_sections.cpp device/linkage.cpp)
target_link_libraries(warpfuzz_device PUBLIC warpfuzz_cases warpfuzz_reports warpfuzz_runtime)

file(GLOB sources CONFIGURE_DEPENDS
     *.cpp campaign/*.cpp corpus/*.cpp execution/*.cpp minimize/*.cpp replay/*.cpp triage/*.cpp workers/*.cpp)
set(input_sources replay/input_files.cpp replay/replay_inputs.cpp)
list(TRANSFORM input_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
list(REMOVE_ITEM sources ${input_sources})
add_library(warpfuzz_drivers STATIC ${sources})
target_link_libraries(warpfuzz_drivers
  PUBLIC warpfuzz_device
  PRIVATE warpfuzz_cuda_headers rapidcheck LibFuzzer::NoMain Threads::Threads)

# Apart, so that only programs with the `replay` command need libarchive.
add_library(warpfuzz_replay_inputs STATIC ${input_sources})
target_link_libraries(warpfuzz_replay_inputs PUBLIC warpfuzz_drivers PRIVATE warpfuzz_archives)

add_subdirectory(in_process)
add_subdirectory(run)
