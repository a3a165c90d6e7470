# What a property needs even with no workers.
add_library(warpfuzz_buffers STATIC buffers/buffers.cpp buffers/huge.cpp)
target_link_libraries(warpfuzz_buffers PUBLIC warpfuzz_cases warpfuzz_linkage warpfuzz_reports warpfuzz_runtime)

# What runs for each case.
file(GLOB sources CONFIGURE_DEPENDS execution/*.cpp workers/*.cpp)
add_library(warpfuzz_workers OBJECT ${sources})
target_link_libraries(warpfuzz_workers PRIVATE warpfuzz_buffers warpfuzz_cuda_headers rapidcheck)

file(GLOB sources CONFIGURE_DEPENDS
     campaign/*.cpp check/*.cpp corpus/*.cpp minimize/*.cpp mutation/*.cpp replay/*.cpp session/*.cpp triage/*.cpp)
set(input_sources replay/input_files.cpp replay/replay_inputs.cpp)
list(TRANSFORM input_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
list(REMOVE_ITEM sources ${input_sources})
add_library(warpfuzz_harness STATIC ${sources} $<TARGET_OBJECTS:warpfuzz_workers>)
target_link_libraries(warpfuzz_harness
  PUBLIC warpfuzz_buffers warpfuzz_export
  PRIVATE warpfuzz_cuda_headers rapidcheck LibFuzzer::NoMain Threads::Threads)

# Apart, so that only programs with the `replay` command need libarchive.
add_library(warpfuzz_replay_inputs STATIC ${input_sources})
target_link_libraries(warpfuzz_replay_inputs PUBLIC warpfuzz_harness PRIVATE warpfuzz_archives)
compile_as_cold(warpfuzz_harness warpfuzz_replay_inputs)

add_subdirectory(export)
add_subdirectory(in_process)
add_subdirectory(libfuzzer)
add_subdirectory(run)
add_subdirectory(program)
