warpfuzz_add_stand_in(warpfuzz_fork_server libwarpfuzz-fork-server.so "{ global: __libc_start_main; local: *; };"
  arguments.cpp fork_server.cpp)
# The stand-ins come first, so that the harness uses their device core and brings none of its own.
get_property(cuda_major GLOBAL PROPERTY WARPFUZZ_CUDA_MAJOR)
target_link_libraries(warpfuzz_fork_server PRIVATE warpfuzz_cudart${cuda_major} warpfuzz_agent warpfuzz_harness)
target_link_options(warpfuzz_fork_server PRIVATE LINKER:--gc-sections LINKER:-z,now)
add_dependencies(warpfuzz_run warpfuzz_fork_server)
compile_as_cold(warpfuzz_fork_server)
