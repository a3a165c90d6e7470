add_library(warpfuzz_drivers STATIC
  campaign.cpp channel.cpp check.cpp console.cpp death_note.cpp device_buffers.cpp executor.cpp fuzz_loop.cpp
  interrupt.cpp lane.cpp machine.cpp process.cpp replay.cpp runner.cpp session.cpp targets.cpp triage.cpp worker.cpp
  worker_main.cpp)
target_link_libraries(warpfuzz_drivers
  PUBLIC warpfuzz_cases warpfuzz_runtime
  PRIVATE warpfuzz_cuda_headers rapidcheck LibFuzzer::NoMain Threads::Threads)

add_subdirectory(run)
