# For test programs with their own main. They bring their own RapidCheck, so this must not link ours.
add_library(warpfuzz_in_process STATIC checks.cpp played.cpp sample.cpp watch.cpp)
add_library(warpfuzz::in_process ALIAS warpfuzz_in_process)
target_link_libraries(warpfuzz_in_process PUBLIC warpfuzz_api warpfuzz_cuda_headers PRIVATE warpfuzz_buffers)
compile_as_cold(warpfuzz_in_process)
